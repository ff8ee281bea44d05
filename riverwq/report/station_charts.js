// The charts of one station's page.

const POINTS = [
  ["Result", (row) => !row.mark && !row.limits, { color: COLOURS.blue, size: 6 }],
  ["Fails a limit", (row) => !row.mark && row.limits, { color: COLOURS.red, size: 7, symbol: "diamond" }],
  ["Not detected, drawn at its limit", (row) => row.mark === "<", { color: COLOURS.soft, size: 8, symbol: "triangle-down-open" }],
  ["Above this value", (row) => row.mark === ">", { color: COLOURS.red, size: 8, symbol: "triangle-up-open" }],
  ["Estimated, and fails a limit", (row) => row.mark === "estimate" && row.limits, { color: COLOURS.red, size: 8, symbol: "diamond-open" }],
  ["Estimated", (row) => row.mark === "estimate" && !row.limits, { color: COLOURS.blue, size: 7, symbol: "circle-open" }],
  ["Held, and not used", (row) => row.mark === "held", { color: COLOURS.amber, size: 8, symbol: "x" }],
];

function pointTraces(values, unit) {
  const said = (row) => tooltip(
    row.time.replace(" 00:00", ""),
    row.value === null ? row.mark === "<" && "not detected, with no limit given" : `${"<>".includes(row.mark) ? row.mark : ""}${number(row.value, 4)} ${unit ?? ""}`,
    row.remark, row.limits && `Fails ${row.limits}`,
  );
  // A held value may be absurd, or no number at all. It must not flatten the others, so it is drawn at their edge.
  const sound = values.filter((row) => row.mark !== "held" && row.value !== null).map((row) => row.value);
  const [low, high] = [Math.min, Math.max].map((pick) => sound.reduce((a, b) => pick(a, b), sound[0] ?? 0));
  const height = (row) => row.value === null ? low : row.mark === "held" && sound.length ? Math.min(Math.max(row.value, low), 1.1 * high) : row.value;
  return POINTS.flatMap(([name, fits, marker]) => {
    const rows = values.filter(fits);
    return !rows.length ? [] : { name, marker, mode: "markers", hoverinfo: "text", x: rows.map((row) => row.time), y: rows.map(height), text: rows.map(said) };
  });
}

function bandTraces(name, x, rows, colour, shade) {
  const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip", showlegend: false, legendgroup: name };
  return [
    { ...edge, y: rows.map((row) => row.lower) },
    { ...edge, y: rows.map((row) => row.upper), fill: "tonexty", fillcolor: shade },
    { name, legendgroup: name, x, y: rows.map((row) => row.value), mode: "lines", line: { color: colour, width: 1.2 }, hoverinfo: "x+y" },
  ];
}

// A line must not join the two sides of a gap.
function unbroken(days) {
  const runs = [];
  for (const [place, day] of days.entries()) {
    if (!place || Date.parse(day.date) - Date.parse(days[place - 1].date) > 864e5) runs.push([]);
    runs.at(-1).push(day);
  }
  return runs;
}

function dayTraces(days) {
  const estimates = unbroken(days.filter((row) => row.kind === "estimate")).flatMap((run, place) =>
    bandTraces("Daily estimate, with its 90% interval", run.map((row) => row.date), run, "#4f9ad1", "rgba(79,154,209,0.22)")
      .map((trace) => (place ? { ...trace, showlegend: false } : trace)));
  const logged = unbroken(days.filter((row) => row.kind === "logger")).flatMap((run) => [...run, { date: null, value: null }]);
  const logger = { name: "Daily mean of a logger or gauge", mode: "lines", line: { color: COLOURS.green, width: 1.2 }, hoverinfo: "x+y", x: logged.map((row) => row.date), y: logged.map((row) => row.value) };
  return logged.length ? [...estimates, logger] : estimates;
}

function periodEnd({ start, period }) {
  const end = new Date(start), count = parseInt(period) || 1;
  if (period.endsWith("days")) end.setUTCDate(end.getUTCDate() + count);
  else end.setUTCMonth(end.getUTCMonth() + ({ month: 1, quarter: 3 }[period] ?? 12 * count));
  return end.toISOString().slice(0, 10);
}

// A limit is drawn over each period in which it was judged. One that is far above every result waits in the legend.
function limitTraces(periods, values) {
  const times = values.map((row) => row.time.slice(0, 10)).sort();
  const highest = values.reduce((most, row) => Math.max(most, row.mark === "held" ? 0 : row.value), 0);
  const drawn = periods.filter((row) => row.isOnResults).flatMap((row) => ["lower", "upper"].filter((end) => row[end] !== null).map((end) => ({ ...row, level: row[end] })));
  return [...Map.groupBy(drawn, (row) => row.limit)].flatMap(([limit, rows], place) => {
    const varies = new Set(rows.map((row) => `${row.lower} ${row.upper}`)).size > 1;
    const remark = rows[0].statistic !== "each" ? `, on the ${rows[0].statistic}` : varies ? ", at each period's worst result" : "";
    const line = {
      name: tooltip(limit + remark), mode: "lines", hoverinfo: "name+y", hoverlabel: { namelength: -1 },
      line: { color: COLOURS.red, width: 1.3, dash: varies ? "solid" : ["dash", "dot", "dashdot"][place % 3] },
      visible: rows.filter((row) => row.lower === null && row.upper > 5 * highest).length > rows.length / 2 ? "legendonly" : true,
      x: rows.flatMap((row) => [[row.start, times[0]].sort()[1], [periodEnd(row), times.at(-1)].sort()[0], null]),
      y: rows.flatMap((row) => [row.level, row.level, null]),
    };
    return rows[0].statistic === "each" ? line : [line, {
      ...line, name: asText(`The ${rows[0].statistic} of each period`), line: { color: COLOURS.ink, width: 2.5 },
      y: rows.flatMap((row) => [row.value, row.value, null]),
    }];
  });
}

function classTraces(values) {
  if (values[0]?.parameter !== "wqi") return [];
  const highest = values.reduce((most, row) => Math.max(most, row.value), 0);
  return overview.classes.filter(([bound]) => bound < 1.3 * highest).map(([bound, name]) => ({
    x: [values[0].time, values.at(-1).time], y: [bound, bound], mode: "lines+text", text: [`${name} above`, ""], textposition: "top right",
    line: { color: COLOURS.grey, width: 1, dash: "dot" }, hoverinfo: "skip", showlegend: false,
  }));
}

function forecastTrace(forecasts) {
  return !forecasts.length ? [] : [{
    name: "Forecast of the month's mean", mode: "markers", marker: { color: "#7b4fa3", size: 7, symbol: "square" }, hoverinfo: "text",
    x: forecasts.map((row) => `${row.month}-15`), y: forecasts.map((row) => row.value),
    text: forecasts.map((row) => tooltip(row.month, `${number(row.value)} (${number(row.lower)} to ${number(row.upper)})`)),
    error_y: { type: "data", color: "#7b4fa3", thickness: 1, width: 2, array: forecasts.map((row) => row.upper - row.value), arrayminus: forecasts.map((row) => row.value - row.lower) },
  }];
}

function drawHistory(container, rows, unit, isLogarithmic) {
  const ahead = rows.forecasts.filter((row) => row.observed === null);
  const traces = [...dayTraces(rows.days), ...pointTraces(rows.values, unit), ...limitTraces(rows.compliance, rows.values), ...classTraces(rows.values), ...forecastTrace(ahead)];
  draw(container, traces, { showlegend: true, xaxis: { type: "date" }, yaxis: { title: { text: asText(unit ?? "") }, type: isLogarithmic ? "log" : "linear" } });
}

function drawLoads(container, loads, unit) {
  const isMass = loads.some((row) => row.load !== null), x = loads.map((row) => row.year);
  const [own, normalised] = isMass ? ["load", "normalisedLoad"] : ["concentration", "normalisedConcentration"];
  draw(container, [
    { type: "bar", name: "The year's mean", x, y: loads.map((row) => row[own]), marker: { color: "#a9d3ea" } },
    { name: "At an average year's flow", mode: "lines+markers", x, y: loads.map((row) => row[normalised]), line: { color: COLOURS.blue } },
  ], {
    xaxis: { title: { text: "Water year, October to September" }, tickformat: "d", dtick: Math.ceil(x.length / 8) },
    yaxis: { title: { text: asText(isMass ? unit.replace(/^\S+/, "kg a day") : unit) } },
  });
}
