// One case: what happened, where its errors lie, and how to run it again.

/** `lines` are strings of digits: 0 where no element is wrong, 9 where all are. */
function errorGrid(lines, label, cell) {
  const cells = lines.flatMap((line, y) => [...line].map((digit, x) =>
    svg("rect", { x: x * cell, y: y * cell, width: cell - 1, height: cell - 1,
                  class: digit === "0" ? "right" : "wrong",
                  "fill-opacity": digit === "0" ? 1 : 0.4 + digit / 15 })));
  return svg("svg", { width: lines[0].length * cell, height: lines.length * cell, role: "img",
                      "aria-label": label }, cells);
}

function errorPicture({ shape, map, elements }) {
  if (!map?.plane.length) return null;
  const total = shape.reduce((product, extent) => product * extent, 1);
  const longest = Math.max(map.plane.length, map.plane[0].length);
  const plane = shape.length > 1 && element("div", [
    errorGrid(map.plane, "errors in the last two axes", Math.min(18, Math.floor(168 / longest))),
    note(`axes ${shape.length - 2} and ${shape.length - 1}`),
  ]);
  const axes = facts(map.axes.map((line, axis) =>
    [`axis ${axis} (${shape[axis]})`, errorGrid([line], `errors along axis ${axis}`, 9)]));
  return element("figure.errors", [
    element("h4", `Where: ${grouped(elements)} of ${grouped(total)} elements, in the dark cells`),
    element("div.beside", [plane, axes]),
  ]);
}

function worstElements({ worst, output }, most) {
  const value = (number) =>
    Number.isInteger(number) || typeof number === "string" ? `${number}` : number?.toPrecision(9);
  return element("div.worst", [
    element("h4", `Worst elements of output ${output}`),
    table(["index", "expected", "actual", "bound"], worst.slice(0, most), (one) =>
      [`[${one.index.join(", ")}]`, value(one.expected), value(one.actual), value(one.bound)]),
  ]);
}

/** Those that the id names, since they differ from the plainest case, stand out. */
function parameters({ id, params }) {
  const named = new Set(id.split(/[/,]/).map((part) => part.split("=")[0]));
  return element("p.parameters", Object.entries(params).map(([name, value]) =>
    [element(named.has(name) ? "strong" : "span", `${name}=${value}`), " "]));
}

function evidence(result, mostElements) {
  return [
    result.message && element("pre", result.message),
    result.mismatch && element("div.beside",
      [worstElements(result.mismatch, mostElements), errorPicture(result.mismatch)]),
    command(replayCommand(result.id)),
  ];
}

const waiverText = ({ reason, remark }) => remark ? `${reason} (${remark})` : reason;

function errorText({ size, share }) {
  const rounded = (number) => typeof number === "number" ? +number.toPrecision(3) : number;
  return `${rounded(size)} of the largest value, in ${rounded(100 * share)}% of elements`;
}

function caseView(result) {
  const waiver = summary.waivers?.list[result.waiver];
  return [
    element("h3", [mark(result.verdict), " ", element("span.id", result.id)]),
    facts([
      ["reason", result.reason && spaced(result.reason)],
      ["documented", result.documented],
      ["placed", result.placed ?? "unknown"],
      ["aims at the rule", result.rule],
      ["comparison", result.comparison],
      ["cycles", result.cycles == null ? null : grouped(result.cycles)],
      ["cause", findings.causes[result.cause]?.title],
      ["standing", findings.causes[result.cause]?.standing],
      ["first appeared", findings.nights[result.since]?.name],
      ["waiver", waiver && waiverText(waiver)],
      ["error", result.error && errorText(result.error)],
      ["largest error", result.deviation && deviationText(deviationOf(result))],
      ["tolerance", result.tolerated ? "needed" : null],
      ["tensors", result.tensors],
      ["parameters", result.params && parameters(result)],
    ]),
    evidence(result, 8),
    result.verdict === "fail" && !result.params &&
      note("This run has too many failures to detail each here; results.jsonl has them all."),
  ];
}

/** Shows the case that the address names, so that a link to one can be passed on. */
function followCaseLinks() {
  const dialog = element("dialog", [], {
    onclose: () => dialog.open || history.replaceState(null, "", location.href.split("#")[0]),
    onclick: (event) => event.target === dialog && dialog.close(),
  });
  document.body.append(dialog);
  window.onhashchange = () => {
    const result = resultsById.get(new URLSearchParams(location.hash.slice(1)).get("case"));
    if (!result) return;
    const close = element("button.close", "Close", { onclick: () => dialog.close() });
    dialog.replaceChildren(element("div", [close, caseView(result)]));
    if (!dialog.open) dialog.showModal();
  };
  window.onhashchange();
}

