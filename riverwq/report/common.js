// What the overview and the stations' pages share. Text only ever enters the page as text.
"use strict";

const COLOURS = { ink: "#1c2733", soft: "#566575", rule: "#d9e0e7", blue: "#1f6aa5", red: "#b2182b", amber: "#c77700", green: "#2e7d4f", grey: "#8b98a5" };

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

// Plotly reads a few HTML tags in labels and tooltips, and draws these entities as the characters themselves.
const asText = (text) => String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const tooltip = (...lines) =>
  lines.filter(Boolean).flatMap((line) => String(line).match(/\S.{0,44}(?=\s|$)|\S{1,45}/g) ?? []).map(asText).join("<br>");

function number(value, digits = 3) {
  if (value === null) return "–";
  const isWhole = Math.abs(value) >= 10 ** (digits - 1);
  return value.toLocaleString("en", isWhole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits });
}

const linkTo = (station, parameter) => "#" + new URLSearchParams(parameter ? { station, parameter } : { station });

function draw(container, traces, layout) {
  const axis = { gridcolor: "#edf1f5", linecolor: COLOURS.rule, zeroline: false, automargin: true };
  return Plotly.react(container, traces, {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: COLOURS.soft },
    margin: { l: 10, r: 10, t: 10, b: 10 },
    hovermode: "closest",
    hoverlabel: { align: "left" },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger must scroll the page
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  }, { displayModeBar: false, responsive: true, showTips: false });
}

// Paper cannot be clicked, so what is folded opens for it.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll("details:not([open], .too-long-to-print)")];
  openedForPrint.forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => openedForPrint.forEach((details) => (details.open = false)));
