"use strict";

// What the pages of `simulate` and `explore` share.

const run = JSON.parse(document.getElementById("run").textContent);
const main = document.querySelector("main");

// Children go in as text or nodes, never as markup.
function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  for (const child of children.flat()) element.append(child);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const hint = (...text) => html("p", { class: "hint" }, ...text);

const whole = (value) => value.toLocaleString("en-US");
const percent = (value) => (value === null ? "" : `${(100 * value).toFixed(0)}%`);
const megabytes = (bytes) => (bytes / 1e6).toFixed(2);
const spell = (settings) => Object.entries(settings).map(([key, value]) => `${key}=${value}`).join(", ");
const modelName = run.model ?? "The model";

// A plot's grid lines, their labels and its axes' titles. Each axis is {place, ticks, title}.
const PLOT = { left: 70, right: 670, top: 10, bottom: 330, viewBox: "0 0 700 375" };
function axes(x, y) {
  const label = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 6 });
  return [
    ...x.ticks.flatMap((tick) => [
      svg("line", { class: "grid", x1: x.place(tick), x2: x.place(tick), y1: PLOT.top, y2: PLOT.bottom }),
      svg("text", { x: x.place(tick), y: PLOT.bottom + 16, "text-anchor": "middle" }, label(tick))]),
    ...y.ticks.flatMap((tick) => [
      svg("line", { class: "grid", x1: PLOT.left, x2: PLOT.right, y1: y.place(tick), y2: y.place(tick) }),
      svg("text", { x: PLOT.left - 6, y: y.place(tick) + 4, "text-anchor": "end" }, label(tick))]),
    svg("text", { x: 370, y: 366, "text-anchor": "middle" }, x.title),
    svg("text", { transform: "translate(12 170) rotate(-90)", "text-anchor": "middle" }, y.title),
  ];
}

// Rows and marks with the same `data-key` stand for one thing, and a click on either picks them all.
let picked = null;
function markPicked() {
  for (const element of main.querySelectorAll("[data-key]")) {
    element.classList.toggle("picked", element.dataset.key === picked);
  }
}
main.addEventListener("click", (event) => {
  const element = event.target.closest("[data-key]");
  if (!element) return;
  picked = element.dataset.key;
  main.dispatchEvent(new CustomEvent("pick", { detail: { key: picked, isRow: element.tagName === "TR" } }));
  markPicked();
  const other = element.tagName === "TR" ? main.querySelector("svg .picked")?.closest("svg")
    : main.querySelector("tr.picked");
  other?.scrollIntoView({ block: "center" });
});

// A column is {title, value, format, ascending}. One with a format holds numbers, and sorts with the
// largest first unless it is `ascending`. The first column restores the order given.
function sortableTable(id, columns, rows, attributesOf) {
  const body = html("tbody", {});
  function list(order) {
    body.replaceChildren();
    fill(body, {}, order.map((row) => html("tr", attributesOf(row), columns.map(({ value, format }) =>
      html("td", { class: format ? "number" : "" }, (value(row) ?? null) === null ? "" : (format ?? String)(value(row)))))));
    markPicked();
  }
  const headings = columns.map(({ title, value, format, ascending }, index) => {
    const heading = html("th", { class: format ? "number" : "" }, title);
    const rank = (row) => ((value(row) ?? null) === null ? Number.MAX_VALUE : ascending ? value(row) : -value(row));
    const order = (a, b) => (format ? rank(a) - rank(b) : (value(a) ?? "").localeCompare(value(b) ?? ""));
    heading.addEventListener("click", () => list(index === 0 ? rows : [...rows].sort(order)));
    return heading;
  });
  list(rows);
  return html("table", { id }, html("thead", {}, html("tr", {}, headings)), body);
}
