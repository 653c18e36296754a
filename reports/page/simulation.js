const cosine = (value) => value.toFixed(4);
const milliseconds = (cycles) => cycles / run.peak.clock_mhz / 1000;
const DOINGS = { busy: "busy", weights: "waiting for weights", inputs: "waiting for inputs",
  buffer: "waiting for a buffer", bus: "waiting for the bus", sram: "waiting for SRAM", idle: "idle" };
const HOLDINGS = ["tiles", "weights", "activations"];

const legend = (entries) => hint(...entries.map(([kind, text]) =>
  html("span", { class: "key" }, svg("svg", { viewBox: "0 0 1 1" }, svg("rect", { class: kind, width: 1, height: 1 })), text)));

function hardwareLine() {
  const { clock_mhz: clock, macs_per_cycle: macs, sram_capacity: sram, sram_bytes_per_cycle: ports } = run.peak;
  const parts = [`${whole(clock)} MHz`, `${whole(macs)} MACs a cycle`,
    ...(sram ? [`${whole(sram / 1024)} KiB of SRAM at ${whole(ports)} bytes a cycle`] : []),
    `DRAM at ${whole((run.peak.dram_bytes_per_cycle * clock) / 1000)} GB/s`];
  return `Settings: ${spell(run.settings) || "the defaults"}. Hardware: ${parts.join(", ")}.`;
}

function summary() {
  const count = (placed) => run.nodes.filter((node) => node.placed === placed).length;
  const alarms = (line) => /POOR|IN DOUBT|DIFFERS|^Warning/.test(line);
  const totals = [`${whole(run.cycles)} cycles`, `${percent(run.utilisation ?? 0)} of peak`,
    `${megabytes(run.dram_bytes)} MB of DRAM traffic`,
    ...(run.sram_bytes ? [`${megabytes(run.sram_bytes)} MB of SRAM traffic`] : []),
    ...(run.energy_uj === null ? [] : [`${run.energy_uj.toFixed(1)} µJ`])];
  return [
    html("h1", {}, `${modelName}: ${run.accelerator_ms.toFixed(3)} ms on the ${run.device}, for ${run.target}`),
    html("p", { id: "settings" }, hardwareLine()),
    html("p", {}, `${totals.join(", ")}.`),
    html("p", {}, `Nodes: ${count("native")} native, ${count("folded")} folded, ${count("fallback")} on the CPU, ` +
      `${count("refused")} unsupported. Accelerator subgraphs: ${run.subgraphs.length}.`),
    ...run.conclusion.map((line) => html("p", { class: alarms(line) ? "failed" : "" }, line)),
    ...run.outputs.filter((output) => output.cosine !== null && run.outputs.length > 1).map((output) =>
      html("p", {}, `Output ${output.name} has a cosine of ${output.cosine.toFixed(6)} with the float reference.`)),
    ...(run.calibration ? [`Calibration: ${run.calibration}.`] : []).concat(run.notes).map((note) => hint(note)),
  ];
}

// Stacked areas, each a staircase through the samples.
function sramAreas(x, top, height) {
  const y = (bytes) => top + height * (1 - Math.min(bytes / run.peak.sram_capacity, 1));
  return HOLDINGS.map((kind, index) => {
    const steps = run.sram_use.map(([from, ...bytes]) =>
      `H${x(from).toFixed(1)}V${y(bytes.slice(0, index + 1).reduce((a, b) => a + b)).toFixed(1)}`);
    return svg("path", { class: `holds-${kind}`, d: `M${x(0)} ${y(0)}${steps.join("")}V${y(0)}Z` });
  }).reverse();
}

function timeline() {
  const [left, width, row] = [90, 1110, 26];
  const { names, causes } = run.timeline;
  const units = run.timeline.units.filter((unit) => unit.spans.length > 0);
  const sramHeight = run.peak.sram_capacity && run.sram_use.length > 0 ? 90 : 0;
  const bottom = units.length * row + sramHeight;
  const chart = svg("svg", { id: "timeline", viewBox: `0 0 ${left + width + 30} ${bottom + 24}` });
  let [first, length] = [0, run.cycles];

  function draw() {
    const x = (cycle) => left + width * Math.min(Math.max((cycle - first) / length, 0), 1);
    const shapes = [];
    const bar = (start, end, attributes, title) => {
      if (end >= first && start <= first + length) {
        shapes.push(svg("rect", { ...attributes, x: x(start), width: Math.max(x(end) - x(start), 0.3) },
          svg("title", {}, `${title}: ${whole(end - start)} cycles`)));
      }
    };
    for (let tick = 0; tick <= 8; ++tick) {
      const at = left + (width * tick) / 8;
      const time = milliseconds(first + (length * tick) / 8);
      shapes.push(svg("line", { class: "grid", x1: at, x2: at, y1: 0, y2: bottom }),
        svg("text", { x: at, y: bottom + 16, "text-anchor": "middle" }, `${time.toFixed(3)} ms`));
    }
    units.forEach((unit, index) => {
      shapes.push(svg("text", { x: 0, y: index * row + 17 }, unit.name));
      for (const [start, end, cause] of unit.waits) {
        bar(start, end, { class: causes[cause], y: index * row + 10, height: 6 }, DOINGS[causes[cause]]);
      }
      for (const [start, end, node] of unit.spans) {
        bar(start, end, { class: `shade${node % 2}`, "data-key": names[node], y: index * row + 3, height: row - 6 }, names[node]);
      }
    });
    if (sramHeight > 0) {
      const [top, height] = [bottom - sramHeight + 6, sramHeight - 6];
      shapes.push(svg("text", { x: 0, y: top + 12 }, "SRAM"),
        svg("text", { x: 0, y: top + 28 }, `${whole(run.peak.sram_capacity / 1024)} KiB`),
        svg("g", { id: "occupancy" }, sramAreas(x, top, height)),
        svg("rect", { class: "frame", x: left, y: top, width, height }));
    }
    chart.replaceChildren();
    fill(chart, {}, shapes);
    markPicked();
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
    if (event.buttons && event.movementX) show(first - (event.movementX * scale() * length) / width, length);
  });
  main.addEventListener("pick", ({ detail: { key, isRow } }) => {
    const spans = units.flatMap((unit) => unit.spans.filter(([, , node]) => names[node] === key));
    if (isRow && spans.length > 0) {
      const start = spans.reduce((least, span) => Math.min(least, span[0]), Infinity);
      const end = spans.reduce((most, span) => Math.max(most, span[1]), 0);
      show(start - (end - start) / 2, 2 * (end - start));
    }
  });
  draw();
  return [html("h2", {}, "Timeline"),
    hint("Scroll to zoom, drag to move, and click a bar for its node's row. A thin bar is a wait. The CPU's time is not shown."),
    chart,
    legend(["busy", "weights", "inputs", "buffer", "bus"].map((kind) => [kind, DOINGS[kind]])
      .concat(sramHeight > 0 ? HOLDINGS.map((kind) => [`holds-${kind}`, `${kind} in SRAM`]) : []))];
}

function stalls() {
  const [left, width, row] = [90, 1110, 22];
  const units = Object.entries(run.units);
  if (units.length === 0) return [];
  const bars = units.flatMap(([name, time], index) => {
    let x = left;
    return [svg("text", { x: 0, y: index * row + 15 }, name), ...Object.entries(DOINGS).map(([kind, text]) => {
      const share = time[kind] / run.cycles;
      x += width * share;
      return svg("rect", { class: kind, x: x - width * share, width: width * share, y: index * row + 3, height: row - 6 },
        svg("title", {}, `${name}, ${text}: ${percent(share)}`));
    })];
  });
  return [html("h2", {}, "Stalls"), hint("What each unit did with the whole time."),
    svg("svg", { id: "stalls", viewBox: `0 0 ${left + width + 30} ${units.length * row}` }, bars),
    legend(Object.entries(DOINGS))];
}

function decadeAxis(values, from, to, title) {
  const [low, high] = [Math.floor(Math.log10(Math.min(...values))), Math.floor(Math.log10(Math.max(...values))) + 1];
  return {
    title,
    ticks: Array.from({ length: high - low + 1 }, (_, index) => 10 ** (low + index)),
    place: (value) => from + ((to - from) * (Math.log10(value) - low)) / (high - low),
  };
}

function roofline() {
  const nodes = run.nodes.filter((node) => node.utilisation !== null && node.dram_bytes > 0);
  if (nodes.length === 0) return [];
  const { macs_per_cycle: peak, dram_bytes_per_cycle: bandwidth } = run.peak;
  const ridge = peak / bandwidth;
  const intensity = (node) => node.macs / node.dram_bytes;
  const rate = (node) => node.utilisation * peak;
  const x = decadeAxis([...nodes.map(intensity), ridge / 2, 2 * ridge], PLOT.left, PLOT.right,
    "multiply-accumulates for each byte of DRAM traffic");
  const [least, most] = [x.ticks[0], x.ticks.at(-1)];
  const y = decadeAxis([...nodes.map(rate), peak, bandwidth * least], PLOT.bottom, PLOT.top, "multiply-accumulates a cycle");
  const corners = [[least, bandwidth * least], [ridge, peak], [most, peak]].map(([a, b]) => [x.place(a), y.place(b)]);
  const slope = (Math.atan2(corners[1][1] - corners[0][1], corners[1][0] - corners[0][0]) * 180) / Math.PI;
  const marks = nodes.map((node) => svg("circle",
    { class: node.bound === "dram" ? "dram" : "", "data-key": node.name, cx: x.place(intensity(node)), cy: y.place(rate(node)),
      r: 3 + 20 * Math.sqrt(node.cycles / run.cycles) },
    svg("title", {}, `${node.name}: ${whole(node.cycles)} cycles, ${percent(node.utilisation)} of peak`)));
  return [html("h2", {}, "Roofline"),
    hint("A circle's size is its node's share of the time, and a hollow one is bound by DRAM. " +
      "A node lies above the slope when its weights were fetched while earlier nodes ran."),
    svg("svg", { id: "roofline", class: "plot", viewBox: PLOT.viewBox }, axes(x, y),
      svg("polyline", { class: "roof", points: corners.join(" ") }),
      svg("text", { x: PLOT.right - 4, y: corners[2][1] - 7, "text-anchor": "end" }, `the array: ${whole(peak)} MACs a cycle`),
      svg("text", { transform: `translate(${corners[0]}) rotate(${slope})`, x: 24, y: -7 }, `DRAM: ${whole(bandwidth)} bytes a cycle`),
      marks)];
}

function nodeTable() {
  const column = (title, key, format) => ({ title, value: (node) => node[key], format });
  const waited = (node) => (node.time && node.cycles > 0 && Object.values(node.time).some(Boolean)
    ? 1 - node.time.busy / node.cycles : null);
  const columns = [column("node", "name"), column("operator", "op"), column("placed", "placed"),
    column("subgraph", "subgraph", String), column("type", "type"), column("cycles", "cycles", whole),
    { title: "stalled", value: waited, format: percent }, column("utilisation", "utilisation", percent),
    column("DRAM bytes", "dram_bytes", whole),
    ...(run.energy_uj === null ? [] : [column("µJ", "energy_uj", (value) => value.toFixed(1))]),
    column("bound", "bound"), { ...column("cosine", "cosine", cosine), ascending: true }, column("why", "reason")];
  const launches = run.subgraphs.map(({ launch_cycles: cycles }, subgraph) =>
    ({ name: "(launch)", subgraph, cycles, reason: "the runtime's time before the subgraph starts" }));
  const rows = [...run.nodes.filter((node) => node.placed !== "folded" || node.reason),
    ...launches.filter((launch) => launch.cycles > 0)];
  return [html("h2", {}, "Nodes"), hint("Click a heading to sort by it, or a row to find its node in the charts."),
    sortableTable("nodes", columns, rows, (node) => ({ class: node.placed ?? "", "data-key": node.name }))];
}

main.append(...summary(), ...(run.cycles > 0 ? [...timeline(), ...stalls(), ...roofline()] : []), ...nodeTable());
