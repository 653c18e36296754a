const hasEnergy = run.traded_against === "energy_uj";
const points = run.points.map((point, index) => ({ ...point, key: String(index) }));
const traded = (point) => (hasEnergy ? point.energy_uj : point.dram_bytes / 1e6);

// From 0 to a round number beyond the values, in about five steps.
function linearAxis(values, from, to, title) {
  const most = values.reduce((a, b) => Math.max(a, b), 0) || 1;
  const decade = 10 ** Math.floor(Math.log10(most / 5));
  const step = decade * [1, 2, 5, 10].find((factor) => most / (decade * factor) <= 6);
  const steps = Math.floor(most / step) + 1;
  return {
    title,
    ticks: Array.from({ length: steps + 1 }, (_, index) => index * step),
    place: (value) => from + ((to - from) * value) / (steps * step),
  };
}

function plot() {
  const x = linearAxis(points.map(traded), PLOT.left, PLOT.right, hasEnergy ? "energy, µJ" : "DRAM traffic, MB");
  const y = linearAxis(points.map((point) => point.accelerator_ms), PLOT.bottom, PLOT.top, "time, ms");
  const at = (point) => [x.place(traded(point)), y.place(point.accelerator_ms)];
  const best = points.filter((point) => point.best).sort((a, b) => traded(a) - traded(b));
  const mark = (point) => svg("circle",
    { class: point.best ? "best" : "", "data-key": point.key, cx: at(point)[0], cy: at(point)[1], r: point.best ? 6 : 4 },
    svg("title", {}, `${spell(point.settings)}: ${point.accelerator_ms.toFixed(3)} ms`));
  return [html("h2", {}, `Time against ${hasEnergy ? "energy" : "DRAM traffic"}`),
    hint("The large orange points are the best trade-offs. Point at one for its settings, or click it for its row."),
    svg("svg", { id: "trade-offs", class: "plot", viewBox: PLOT.viewBox }, axes(x, y),
      svg("polyline", { class: "front", points: best.map((point) => at(point).join(",")).join(" ") }),
      points.filter((point) => !point.best).map(mark), best.map(mark))];
}

function pointTable() {
  const settingColumn = ({ setting, values }) => (values.every((value) => Number.isFinite(Number(value)))
    ? { title: setting, value: (point) => Number(point.settings[setting]), format: String, ascending: true }
    : { title: setting, value: (point) => point.settings[setting] });
  const cost = (title, key, format) => ({ title, value: (point) => point[key], format, ascending: true });
  const columns = [...run.grid.map(settingColumn), cost("cycles", "cycles", whole),
    cost("ms", "accelerator_ms", (value) => value.toFixed(3)),
    { title: "utilisation", value: (point) => point.utilisation, format: percent },
    cost("SRAM MB", "sram_bytes", megabytes), cost("DRAM MB", "dram_bytes", megabytes),
    ...(hasEnergy ? [cost("energy µJ", "energy_uj", (value) => value.toFixed(1))] : []),
    { title: "best", value: (point) => Number(point.best), format: (value) => (value ? "best" : "") }];
  return [html("h2", {}, "Points"), hint("Click a heading to sort by it, or a row for its point."),
    sortableTable("points", columns, points, (point) => ({ class: point.best ? "best" : "", "data-key": point.key }))];
}

main.append(
  html("h1", {}, `${modelName} on the ${run.device}, for ${run.target}`),
  html("p", {}, `Settings at every point: ${spell(run.settings) || "the defaults"}.`),
  ...run.remarks.map((line) => html("p", { class: line.startsWith("Warning") ? "failed" : "" }, line)),
  ...plot(), ...pointTable());
