"use strict";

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

const whole = (value) => value.toLocaleString("en-US");
const percent = (value) => (value === null ? "" : `${(100 * value).toFixed(0)}%`);
const cosine = (value) => (value === null ? "" : value.toFixed(4));
const milliseconds = (cycles) => cycles / run.peak.clock_mhz / 1000;

function summary() {
  const count = (placed) => run.nodes.filter((node) => node.placed === placed).length;
  const alarms = (line) => /POOR|IN DOUBT|DIFFERS|^Warning/.test(line);
  return [
    html("h1", {}, `${run.accelerator_ms.toFixed(3)} ms on the ${run.device}, for ${run.target}`),
    html("p", {}, `${whole(run.cycles)} cycles, ${percent(run.utilisation ?? 0)} of peak, ` +
      `${(run.dram_bytes / 1e6).toFixed(2)} MB of DRAM traffic.`),
    html("p", {}, `Nodes: ${count("native")} native, ${count("folded")} folded, ${count("fallback")} on the CPU, ` +
      `${count("refused")} unsupported. Accelerator subgraphs: ${run.subgraphs.length}.`),
    ...run.conclusion.map((line) => html("p", { class: alarms(line) ? "failed" : "" }, line)),
    ...run.outputs.filter((output) => output.cosine !== null && run.outputs.length > 1).map((output) =>
      html("p", {}, `Output ${output.name} has a cosine of ${output.cosine.toFixed(6)} with the float reference.`)),
    ...(run.calibration ? [`Calibration: ${run.calibration}.`] : []).concat(run.notes)
      .map((note) => html("p", { class: "hint" }, note)),
  ];
}

function timeline() {
  const [left, width, row] = [90, 1110, 26];
  const units = run.timeline.units.filter((unit) => unit.spans.length > 0);
  const bottom = units.length * row;
  const chart = svg("svg", { id: "timeline", viewBox: `0 0 ${left + width + 30} ${bottom + 24}` });
  let [first, length] = [0, run.cycles];

  function draw() {
    const x = (cycle) => left + width * Math.min(Math.max((cycle - first) / length, 0), 1);
    const shapes = [];
    for (let tick = 0; tick <= 8; ++tick) {
      const at = left + (width * tick) / 8;
      const time = milliseconds(first + (length * tick) / 8);
      shapes.push(svg("line", { class: "grid", x1: at, x2: at, y1: 0, y2: bottom }),
        svg("text", { x: at, y: bottom + 16, "text-anchor": "middle" }, `${time.toFixed(3)} ms`));
    }
    units.forEach((unit, index) => {
      shapes.push(svg("text", { x: 0, y: index * row + 17 }, unit.name));
      for (const [start, end, node] of unit.spans) {
        if (end >= first && start <= first + length) {
          shapes.push(svg("rect",
            { class: `shade${node % 2}`, x: x(start), width: Math.max(x(end) - x(start), 0.3), y: index * row + 3, height: row - 6 },
            svg("title", {}, `${run.timeline.names[node]}: ${whole(end - start)} cycles`)));
        }
      }
    });
    chart.replaceChildren();
    fill(chart, {}, shapes);
  }
  function show(from, span) {
    length = Math.min(Math.max(span, 100), run.cycles);
    first = Math.min(Math.max(from, 0), run.cycles - length);
    draw();
  }
  const scale = () => (left + width + 30) / chart.getBoundingClientRect().width;
  chart.addEventListener("wheel", (event) => {
    event.preventDefault();
    const share = ((event.clientX - chart.getBoundingClientRect().left) * scale() - left) / width;
    const span = length * (event.deltaY > 0 ? 1.4 : 1 / 1.4);
    show(first + share * (length - span), span);
  });
  chart.addEventListener("pointermove", (event) => {
    if (event.buttons) show(first - (event.movementX * scale() * length) / width, length);
  });
  draw();
  return [html("h2", {}, "Timeline"),
    html("p", { class: "hint" }, "Scroll to zoom, drag to move, and point at a bar for its node. The CPU's time is not shown."),
    chart];
}

function roofline() {
  const nodes = run.nodes.filter((node) => node.utilisation !== null && node.dram_bytes > 0);
  if (nodes.length === 0) return [];
  const { macs_per_cycle: peak, dram_bytes_per_cycle: bandwidth } = run.peak;
  const intensity = (node) => node.macs / node.dram_bytes;
  const rate = (node) => node.utilisation * peak;
  const decades = (values) =>
    [Math.floor(Math.log10(Math.min(...values))), Math.floor(Math.log10(Math.max(...values))) + 1];
  const [x0, x1] = decades([...nodes.map(intensity), peak / bandwidth / 2, (2 * peak) / bandwidth]);
  const [y0, y1] = decades([...nodes.map(rate), peak, bandwidth * 10 ** x0]);
  const x = (value) => 70 + (600 * (Math.log10(value) - x0)) / (x1 - x0);
  const y = (value) => 330 - (320 * (Math.log10(value) - y0)) / (y1 - y0);
  const shapes = [];
  for (let power = x0; power <= x1; ++power) {
    const at = x(10 ** power);
    shapes.push(svg("line", { class: "grid", x1: at, x2: at, y1: 10, y2: 330 }),
      svg("text", { x: at, y: 346, "text-anchor": "middle" }, whole(10 ** power)));
  }
  for (let power = y0; power <= y1; ++power) {
    const at = y(10 ** power);
    shapes.push(svg("line", { class: "grid", x1: 70, x2: 670, y1: at, y2: at }),
      svg("text", { x: 64, y: at + 4, "text-anchor": "end" }, whole(10 ** power)));
  }
  const corners = [[10 ** x0, bandwidth * 10 ** x0], [peak / bandwidth, peak], [10 ** x1, peak]];
  shapes.push(svg("polyline", { class: "roof", points: corners.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
    svg("text", { x: 370, y: 366, "text-anchor": "middle" }, "multiply-accumulates for each byte of DRAM traffic"),
    svg("text", { transform: "translate(12 170) rotate(-90)", "text-anchor": "middle" }, "multiply-accumulates a cycle"));
  for (const node of nodes) {
    shapes.push(svg("circle",
      { class: node.bound, cx: x(intensity(node)), cy: y(rate(node)), r: 3 + 20 * Math.sqrt(node.cycles / run.cycles) },
      svg("title", {}, `${node.name}: ${whole(node.cycles)} cycles, ${percent(node.utilisation)} of peak`)));
  }
  return [html("h2", {}, "Roofline"),
    html("p", { class: "hint" }, "A circle's size is its node's share of the time, and a hollow one is bound by DRAM. " +
      "A node lies above the slope when its weights were fetched while earlier nodes ran."),
    svg("svg", { id: "roofline", viewBox: "0 0 700 375" }, shapes)];
}

function nodeTable() {
  const columns = [["node", "name"], ["operator", "op"], ["placed", "placed"], ["subgraph", "subgraph", String],
    ["type", "type"], ["cycles", "cycles", whole], ["utilisation", "utilisation", percent],
    ["DRAM bytes", "dram_bytes", whole], ["bound", "bound"], ["cosine", "cosine", cosine], ["why", "reason"]];
  const body = html("tbody", {});
  const nodes = run.nodes.filter((node) => node.placed !== "folded" || node.reason);
  function list(rows) {
    body.replaceChildren();
    fill(body, {}, rows.map((node) => html("tr", { class: node.placed }, columns.map(([, key, format]) =>
      html("td", { class: format ? "number" : "" }, node[key] === null ? "" : (format ?? String)(node[key]))))));
  }
  const headings = columns.map(([title, key, format]) => {
    const heading = html("th", { class: format ? "number" : "" }, title);
    // Worst first: the least cosine, and the most of anything else.
    const order = (a, b) => !format ? (a[key] ?? "").localeCompare(b[key] ?? "")
      : key === "cosine" ? (a[key] ?? 2) - (b[key] ?? 2) : (b[key] ?? -1) - (a[key] ?? -1);
    heading.addEventListener("click", () => list(key === "name" ? nodes : [...nodes].sort(order)));
    return heading;
  });
  list(nodes);
  return [html("h2", {}, "Nodes"), html("p", { class: "hint" }, "Click a heading to sort by it."),
    html("table", {}, html("thead", {}, html("tr", {}, headings)), body)];
}

main.append(...summary(), ...(run.cycles > 0 ? [...timeline(), ...roofline()] : []), ...nodeTable());
