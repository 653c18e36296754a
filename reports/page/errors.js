// How far each operator's results lie from the expected ones, in the units of a tolerance.

/** JSON holds an infinity as text. */
const figure = (value) => value === "inf" ? Infinity : value ?? 0;

/** A case's errors, which html.cpp gives as a list. */
function deviationOf(result) {
  const [steps, ulps, relative, absolute] = result.deviation.map(figure);
  return { steps, ulps, relative, absolute };
}

/** Wide integers have no steps of their own: their absolute error counts them. */
const unitsOf = ({ steps, ulps, absolute }) => Math.max(figure(steps), figure(ulps)) || figure(absolute);

/** Upwards, so that a tolerance of this size passes the error. */
function roundedUp(error) {
  if (error === Infinity) return "∞";
  if (Number.isInteger(error) && error < 1e6) return grouped(error);
  const near = +error.toPrecision(2);
  const unit = 10 ** (Math.floor(Math.log10(error)) - 1);
  const above = near >= error ? near : +(near + unit).toPrecision(2);
  return above >= 0.01 && above < 1e6 ? `${above}` : above.toExponential();
}

function unitsText(deviation) {
  const units = unitsOf(deviation);
  const name = figure(deviation.ulps) > figure(deviation.steps) ? "ULP" : "step";
  return units === 0 ? "0" : `${roundedUp(units)} ${name}${units === 1 ? "" : "s"}`;
}

function deviationText(deviation) {
  return `${unitsText(deviation)}, relative ${roundedUp(deviation.relative)}, ` +
         `absolute ${roundedUp(deviation.absolute)}`;
}

const powersOfTen = (least, most) =>
  Array.from({ length: most - least + 1 }, (_, i) => +`1e${least + i}`);
const realMeasure = (key, limits) => ({
  valueOf: (deviation) => figure(deviation[key]),
  textOf: (deviation) => roundedUp(figure(deviation[key])),
  limits: [0, ...limits],
  labelOf: (limit) => limit === 0 || limit >= 0.1 ? `${limit}` : limit.toExponential(),
});

/** A bar holds the errors up to its limit. One more holds those above the last. */
const MEASURES = {
  "steps or ULPs": {
    valueOf: unitsOf,
    textOf: unitsText,
    limits: [0, 1, 2, 4, 8, 16, 32, 64, 256, 1024, 4096, 16384, 65536, 2 ** 20],
    labelOf: (limit) => limit >= 2 ** 20 ? "1M" : limit >= 1024 ? `${limit / 1024}k` : `${limit}`,
  },
  "relative error": realMeasure("relative", [1e-14, 1e-12, 1e-10, ...powersOfTen(-8, 1)]),
  "absolute error": realMeasure("absolute", [1e-12, ...powersOfTen(-9, 2)]),
};

const FATES = { within: "within its bound", tolerated: "within the tolerance", beyond: "fails" };
const BAR = { width: 36, height: 26 };

function fateOf(result) {
  const harm = findings.causes[result.cause]?.harm;
  if (result.tolerated) return "tolerated";
  return ["gross_error", "slight_error", "wrong_shape"].includes(harm) ? "beyond" : "within";
}

const barLabels = ({ limits, labelOf }) => [...limits.map(labelOf), "more"];

function errorAxis(measure) {
  const labels = barLabels(measure);
  return svg("svg", { width: labels.length * BAR.width, height: 14, class: "axis" },
             labels.map((label, i) => svg("text", { x: (i + 0.5) * BAR.width, y: 11 }, label)));
}

/** The fates stand side by side, and heights are logarithmic, so that one failure shows. */
function errorHistogram(record, inexact, measure) {
  const labels = barLabels(measure);
  const barOf = (result) => {
    const bar = measure.limits.findIndex((limit) => measure.valueOf(deviationOf(result)) <= limit);
    return bar < 0 ? measure.limits.length : bar;
  };
  const counts = labels.map(() => ({ within: 0, tolerated: 0, beyond: 0 }));
  counts[0].within = record.cases - inexact.length;
  for (const result of inexact) ++counts[barOf(result)][fateOf(result)];
  const bars = counts.flatMap((own, bar) => {
    const fates = Object.keys(FATES).filter((fate) => own[fate] > 0);
    const width = (BAR.width - 6) / fates.length;
    return fates.map((fate, i) => {
      const height = 3 + (BAR.height - 3) * Math.log(own[fate]) / Math.log(record.cases + 1);
      const range = bar === 0 ? "no error" : bar < measure.limits.length
        ? `above ${labels[bar - 1]}, up to ${labels[bar]}` : `above ${labels[bar - 1]}`;
      return svg("rect", { x: bar * BAR.width + 3 + i * width, y: BAR.height - height, width, height,
                           class: fate },
                 svg("title", {}, `${counted(own[fate], "case")}, ${range}: ${FATES[fate]}`));
    });
  });
  return svg("svg", { width: labels.length * BAR.width, height: BAR.height, role: "img",
                      "aria-label": `errors of ${record.op} in ${record.dtype}` }, bars);
}

function toleranceTable() {
  const keys = ["steps", "ulps", "absolute", "relative"];
  return table(["operator", "type", ...keys], summary.tolerance,
               (one) => [one.op ?? "any", one.dtype ?? "any", ...keys.map((key) => `${one[key] ?? ""}`)]);
}

function errorsSection() {
  if (summary.errors.length === 0 && summary.tolerance.length === 0) return null;
  const keyOf = ({ op, dtype }) => `${op}/${dtype}`;
  const inexact = groupBy(results.filter((result) => result.deviation), keyOf);
  const records = [...summary.errors].sort((a, b) => !a.beyond_bounds - !b.beyond_bounds);
  const plot = element("div");
  const menu = element("select", Object.keys(MEASURES).map((name) => element("option", name)),
                       { "aria-label": "measure", onchange: draw });
  const search = element("input", [], { type: "search", "aria-label": "operators to plot",
                                        placeholder: "Operator or type", oninput: draw });
  function draw() {
    const measure = MEASURES[menu.value];
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const shown = records.filter((one) => words.every((word) => keyOf(one).toLowerCase().includes(word)));
    const largest = (deviation) => deviation && measure.textOf(deviation);
    plot.replaceChildren(table(
      ["operator", "type", errorAxis(measure), "cases", "tolerated", "in bounds", "beyond them"], shown,
      (one) => [one.op, one.dtype, errorHistogram(one, inexact.get(keyOf(one)) ?? [], measure),
                one.cases, one.tolerated, largest(one.within_bounds), largest(one.beyond_bounds)], 15));
  }
  draw();
  const legend = Object.entries(FATES).map(([fate, text]) => element("span.legend", [
    svg("svg", { width: 14, height: 12 }, svg("rect", { x: 1, y: 1, width: 12, height: 10, class: fate })),
    ` ${text}`,
  ]));
  return section("errors", "Errors and tolerance", [
    summary.tolerance.length > 0 && [element("h4", "The target's tolerance"), toleranceTable()],
    records.length > 0 && [
      note(["Each case counts once, at its largest error. Operators with no error are left out. " +
            "The last column is what a ", code("[tolerance]"), " would have to allow for all to pass."]),
      element("div.filters", [search, menu]), note(legend), plot,
    ],
  ]);
}

