// One station's page, at #station=ID&parameter=CODE.

// The columns of warehouse/sql/station_pages.sql, after the station's id.
const COLUMNS = {
  since: "place river km groups closed since",
  status: "kind index",
  findings: "parameter text",
  remarks: "text",
  values: "parameter time value mark remark limits",
  days: "parameter kind date value lower upper isCut",
  compliance: "parameter limit start period statistic value censoring lower upper unit samples failures outcome isOnResults",
  trends: "parameter years first last words slope lower upper note",
  loads: "parameter year concentration normalisedConcentration load normalisedLoad",
  forecasts: "parameter month issued value lower upper observed",
  errors: "parameter error inside count",
};
const STATISTICS = { each: "worst result", geomean: "geometric mean" };

let unpacked;
async function unpack() {
  const bytes = Uint8Array.from(atob(document.getElementById("station-data").textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function rowsOf(data, station) {
  return Object.fromEntries(Object.entries(COLUMNS).map(([table, columns]) => {
    const names = columns.split(" ");
    const own = data[table].filter((row) => row[0] === station);
    return [table, own.map((row) => Object.fromEntries(names.map((name, place) => [name, row[place + 1]])))];
  }));
}

function section(title, about, rows, columns) {
  if (!rows.length) return [];
  const cell = (label, content) => {
    const made = element("td", {}, typeof content === "number" ? String(content) : content);
    made.dataset.label = label;
    return made;
  };
  const head = element("tr", {}, Object.keys(columns).map((label) => element("th", {}, label)));
  const body = rows.map((row) => element("tr", {}, Object.entries(columns).map(([label, content]) => cell(label, content(row)))));
  return [element("h3", {}, title), about && element("p", { className: "soft" }, about),
    element("table", { className: "listing" }, element("thead", {}, head), element("tbody", {}, body))];
}

function complianceSection(periods, link) {
  const latest = [...Map.groupBy(periods, (row) => row.limit).values()].map((rows) => ({ ...rows.at(-1), all: rows }));
  const order = ["fail", "cannot tell", "too few samples", "pass"];
  latest.sort((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome));
  return section("Compliance", "Each limit in its latest period.", latest, {
    Limit: (row) => link(row.parameter, row.limit),
    Period: (row) => (row.period === "year" ? row.start.slice(0, 4) : `${row.period} from ${row.start}`),
    Found: (row) => `${STATISTICS[row.statistic] ?? row.statistic.replace(/^p(?=\d)/, "percentile ")} ${row.censoring ?? ""}${number(row.value, 4)} ${row.unit ?? ""}`,
    Allowed: (row) => [row.lower !== null && `at least ${number(row.lower, 4)}`, row.upper !== null && `at most ${number(row.upper, 4)}`].filter(Boolean).join(", ") || "not known",
    Samples: (row) => (row.failures ? `${row.samples}, of which ${row.failures} failed` : row.samples),
    Outcome: (row) => element("span", { className: row.outcome === "fail" ? "bad" : "" }, row.outcome),
    "Periods failed": (row) => `${row.all.filter((one) => one.outcome === "fail").length} of ${row.all.length}`,
  });
}

const change = (row, unit) => row.slope === null ? "" :
  `${number(row.slope, 2)} ${unit ?? ""} a year` + (row.lower === null || row.upper === null ? "" : ` (${number(row.lower, 2)} to ${number(row.upper, 2)})`);
const direction = (row) => [row.words, row.note].filter(Boolean).join("; ");

function forecastSection(forecasts, [errors], name) {
  const scored = forecasts.filter((row) => row.observed !== null);
  const meanError = scored.reduce((sum, row) => sum + Math.abs(row.observed - row.value), 0) / scored.length;
  const about = [
    errors && `On ${errors.count} past forecasts that the model had not seen, it was off by ${number(errors.error, 2)} on average here, and ${number(errors.inside, 2)}% of the means lay inside its interval.`,
    scored.length && `The ${scored.length} below that have since been measured were off by ${number(meanError, 2)}.`,
  ];
  return section(`Forecasts: ${name}`, about.filter(Boolean).join(" "), forecasts.toReversed(), {
    Month: (row) => row.month,
    "From samples up to": (row) => row.issued,
    Forecast: (row) => `${number(row.value)} (${number(row.lower)} to ${number(row.upper)})`,
    Measured: (row) => number(row.observed),
  });
}

function stationPage(data, station, wanted) {
  const all = rowsOf(data, station), [facts] = all.since;
  const back = element("p", { className: "back" }, element("a", { href: "#" }, "← The whole network"));
  if (!facts) return { parts: [back, element("p", {}, `This report has no station ${station}.`)] };
  const catalogue = new Map(data.parameters.map(([code, title, unit]) => [code, { title, unit }]));
  const titled = (code) => [catalogue.get(code).title, catalogue.get(code).unit].filter(Boolean).join(", ");
  const codes = [...new Set([...all.values, ...all.days].map((row) => row.parameter))].sort((a, b) => (b === "wqi") - (a === "wqi") || titled(a).localeCompare(titled(b)));
  const about = [facts.river, facts.km !== null && `${number(facts.km, 4)} km from the mouth`, facts.groups && `groups: ${facts.groups}`, facts.closed && `closed on ${facts.closed}`];
  const parts = [back, element("h2", { tabIndex: -1 }, facts.place), element("p", { className: "soft" }, about.filter(Boolean).join(" · "))];
  if (!codes.length) return { parts: [...parts, element("p", {}, "It has no results in this report.")] };

  // A limit on a metal may be judged by another of its fractions.
  const metalOf = (code) => code.replace(/_(total|dissolved)$/, "");
  const code = [wanted, codes.find((one) => wanted && metalOf(one) === metalOf(wanted))].find((one) => codes.includes(one)) ?? codes[0];
  const { title, unit } = catalogue.get(code);
  const own = Object.fromEntries(Object.entries(all).map(([table, rows]) => [table, rows.filter((row) => row.parameter === code)]));
  own.compliance = all.compliance.filter((row) => metalOf(row.parameter) === metalOf(code));
  const link = (parameter, text) => element("a", { href: linkTo(station, parameter) }, text);

  const choice = element("select", { id: "parameter", onchange: () => (location.hash = linkTo(station, choice.value)) },
    codes.map((one) => element("option", { value: one, selected: one === code }, titled(one))));
  const logarithmic = element("input", { type: "checkbox", onchange: () => drawHistory(history, own, unit, logarithmic.checked) });
  const [history, loads] = ["history", "loads"].map((id) => element("div", { id, className: "chart" }));
  const remarks = [
    code === "wqi" && all.remarks[0]?.text && `${all.remarks[0].text}.`,
    own.values.some((row) => row.mark === "held") && "A held value that is out of scale is drawn at the edge of the others.",
    own.days.some((row) => row.isCut) && `This file has the daily values from ${own.days[0].date} on. The warehouse has all.`,
    facts.since && `This file has the samples from ${facts.since} on. The warehouse has all.`,
  ];
  parts.push(
    element("p", {}, all.status[0]?.index),
    all.findings.length ? element("ul", { className: "findings" }, all.findings.map((row) => element("li", {}, link(row.parameter, row.text)))) : [],
    element("p", { className: "controls" }, element("label", {}, "Show ", choice), element("label", {}, logarithmic, " logarithmic scale")),
    history, element("p", { className: "soft" }, remarks.filter(Boolean).join(" ")),
    section(`Trend: ${title}`, "The range in brackets is the 90% confidence interval of the change.", own.trends, {
      Span: (row) => `${row.years ? `Last ${row.years} years` : "Whole record"}, ${row.first} to ${row.last}`, Direction: direction, Change: (row) => change(row, unit),
    }),
    own.loads.length ? [element("h3", {}, `Year by year, from daily discharge: ${title}`), loads] : [],
    ["wqi", "ec"].flatMap((one) => {
      const [forecasts, errors] = [all.forecasts, all.errors].map((rows) => rows.filter((row) => row.parameter === one));
      return forecasts.length ? forecastSection(one === code ? forecasts : forecasts.slice(-3), errors, titled(one)) : [];
    }),
    complianceSection(all.compliance, link),
    section("Trends in every parameter", "Over the whole record.", all.trends.filter((row) => !row.years), {
      Parameter: (row) => link(row.parameter, catalogue.get(row.parameter).title), Years: (row) => `${row.first} to ${row.last}`,
      Direction: direction, Change: (row) => change(row, catalogue.get(row.parameter).unit),
    }),
  );
  const drawCharts = () => {
    drawHistory(history, own, unit, false);
    if (own.loads.length) drawLoads(loads, own.loads, unit);
  };
  return { parts, drawCharts };
}

let overviewScroll = 0;
async function route() {
  const hash = location.hash, asked = new URLSearchParams(hash.slice(1));
  const [network, page] = ["overview", "station"].map((id) => document.getElementById(id));
  const isStation = asked.has("station"), wasStation = network.hidden;
  if (isStation) {
    const data = await (unpacked ??= unpack());
    if (hash !== location.hash) return;
    if (!wasStation) overviewScroll = scrollY;
    const { parts, drawCharts } = stationPage(data, asked.get("station"), asked.get("parameter"));
    page.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
    page.replaceChildren(...parts.flat().filter(Boolean));
    [network.hidden, page.hidden] = [true, false];
    scrollTo(0, 0);
    drawCharts?.();
  } else {
    [network.hidden, page.hidden] = [false, true];
    if (wasStation) scrollTo(0, overviewScroll);
    requestAnimationFrame(() => setTimeout(drawOverview)); // after the first screen has been painted
  }
}

addEventListener("hashchange", route);
route();
