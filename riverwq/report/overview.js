// The search, the map, and the charts along the river.

const overview = JSON.parse(document.getElementById("overview-data").textContent);
const MOST_FOUND = 30, MOST_LABELLED = 35;
// The least serious first, so that the others are drawn over them.
const MAP_MARKS = {
  "No new result": [COLOURS.grey, "x-thin-open", 7], "No alert": [COLOURS.green, "circle-open", 7], "Not decided": [COLOURS.grey, "circle-open", 8],
  "Meets every limit": [COLOURS.green, "circle", 9], "Continuing": [COLOURS.blue, "circle", 8],
  "Still serious": ["#6b3f8f", "diamond", 10],
  "New": [COLOURS.amber, "square", 9], "Serious": [COLOURS.red, "triangle-up", 13], "Fails a limit": [COLOURS.red, "triangle-up", 10],
};

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function findStations(query) {
  const words = folded(query).split(/\s+/).filter(Boolean);
  const found = words.length ? overview.names.filter(([, place]) => words.every((word) => folded(place).includes(word))) : [];
  const isExact = ([id]) => folded(id) === words.join(" ");
  return [...found.filter(isExact), ...found.filter((station) => !isExact(station))];
}

function setUpSearch() {
  const [input, list] = ["search", "found"].map((id) => document.getElementById(id));
  const show = () => {
    const found = findStations(input.value);
    const links = found.slice(0, MOST_FOUND).map(([id, place]) => element("a", { href: linkTo(id) }, place));
    const remark = found.length > MOST_FOUND ? `and ${found.length - MOST_FOUND} more` : !found.length && input.value.trim() && "No station has that name";
    list.replaceChildren(...[...links, remark].filter(Boolean).map((item) => element("li", {}, item)));
  };
  const clear = () => { input.value = ""; show(); };
  input.addEventListener("input", show);
  input.addEventListener("keydown", (event) => event.key === "Enter" && list.querySelector("a")?.click());
  list.addEventListener("click", () => setTimeout(clear));
}

async function drawWithLinks(container, traces, layout) {
  await draw(container, traces, layout);
  container.on("plotly_click", ({ points }) => (location.hash = points[0].customdata));
}

function drawMap(container) {
  const traces = Object.entries(MAP_MARKS).flatMap(([kind, [color, symbol, size]]) => {
    const rows = overview.map.filter((row) => row[4] === kind);
    return !rows.length ? [] : {
      name: `${kind} (${rows.length})`, marker: { color, symbol, size }, hoverinfo: "text",
      mode: overview.map.length <= MOST_LABELLED ? "markers+text" : "markers", textposition: "top right", text: rows.map((row) => asText(row[0])),
      x: rows.map((row) => row[2]), y: rows.map((row) => row[3]),
      hovertext: rows.map((row) => tooltip(row[1], row[5])), customdata: rows.map((row) => linkTo(row[0])),
    };
  });
  // A degree of longitude is shorter than one of latitude, by the cosine of the latitude.
  const latitude = overview.map.reduce((sum, row) => sum + row[3], 0) / overview.map.length;
  drawWithLinks(container, traces, {
    showlegend: true,
    xaxis: { title: { text: "Longitude" } },
    yaxis: { title: { text: "Latitude" }, scaleanchor: "x", scaleratio: 1 / Math.cos((latitude * Math.PI) / 180) },
  });
}

function drawProfiles(container) {
  for (const [river, ofRiver] of Map.groupBy(overview.profiles, (row) => row[0])) {
    const charts = element("div", { className: "charts" });
    container.append(element("h3", {}, river), charts);
    for (const [parameter, rows] of [...Map.groupBy(ofRiver, (row) => row[4])].filter(([, rows]) => rows.length > 1).slice(0, 6)) {
      const [title, unit] = rows[0].slice(5, 7);
      const chart = element("div", { className: "chart small" });
      charts.append(element("figure", {}, element("figcaption", {}, unit ? `${title}, ${unit}` : title), chart));
      const trace = {
        mode: "lines+markers", line: { color: COLOURS.blue, width: 1.5 }, hoverinfo: "text",
        x: rows.map((row) => row[1]), y: rows.map((row) => row[7]),
        text: rows.map((row) => tooltip(row[3], number(row[7]))), customdata: rows.map((row) => linkTo(row[2], parameter)),
      };
      const xaxis = { autorange: "reversed", title: { text: "km from the mouth" } };
      requestAnimationFrame(() => drawWithLinks(chart, [trace], { xaxis, yaxis: { rangemode: "tozero" } }));
    }
  }
}

// A chart takes the width of its place, so it is drawn when the overview first shows.
let isOverviewDrawn = false;
function drawOverview() {
  if (isOverviewDrawn) return;
  isOverviewDrawn = true;
  if (overview.map.length) drawMap(document.getElementById("map-chart"));
  if (overview.profiles.length) drawProfiles(document.getElementById("profiles"));
}

setUpSearch();
