// One case: what happened, where its errors lie, and how to run it again.

const shadeOf = (digit) => digit === 0 ? { class: "right" } : { class: "wrong", "fill-opacity": 0.4 + digit / 15 };

/** "3", or "8–11": the indices that one of an axis's cells covers. */
function indicesIn(cell, cells, extent) {
  const [first, next] = [cell, cell + 1].map((edge) => Math.ceil(edge * extent / cells));
  return next - first > 1 ? `${first}–${next - 1}` : `${first}`;
}

/** `lines` are strings of digits: 0 where no element is wrong, 9 where all are. `extents` is [rows, columns] or [columns]. */
function errorGrid(lines, extents, label, cell) {
  const [rows, columns] = [lines.length, lines[0].length];
  const isPlane = extents.length > 1;
  const [left, top] = [isPlane ? 7 * `${extents[0] - 1}`.length + 4 : 0, 13];
  const cells = lines.flatMap((line, y) => [...line].map((digit, x) =>
    svg("rect", { x: left + x * cell, y: top + y * cell, width: cell - 1, height: cell - 1, ...shadeOf(+digit) },
        svg("title", {}, [isPlane && `row ${indicesIn(y, rows, extents[0])}, column `,
                          indicesIn(x, columns, extents.at(-1))]))));
  const index = (value, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, `${value}`);
  const indices = [
    index(0, left, 10, "start"),
    columns > 1 && index(extents.at(-1) - 1, left + columns * cell - 1, 10, "end"),
    isPlane && index(0, left - 3, top + Math.min(cell, 12) - 1, "end"),
    isPlane && rows > 1 && index(extents[0] - 1, left - 3, top + rows * cell - 2, "end"),
  ];
  return svg("svg", { width: left + columns * cell, height: top + rows * cell, role: "img", "aria-label": label },
             [cells, indices]);
}

function errorPicture({ shape, map, elements }) {
  if (!map?.plane.length) return null;
  const total = shape.reduce((product, extent) => product * extent, 1);
  const longest = Math.max(map.plane.length, map.plane[0].length);
  const plane = shape.length > 1 && element("div", [
    errorGrid(map.plane, shape.slice(-2), "errors in the last two axes", Math.min(18, Math.floor(168 / longest))),
    note(`axis ${shape.length - 2} down, axis ${shape.length - 1} across`),
  ]);
  const axes = facts(map.axes.map((line, axis) =>
    [`axis ${axis}`, errorGrid([line], [shape[axis]], `errors along axis ${axis}`, 9)]));
  const key = [[0, "none wrong"], [1, "a few"], [9, "all"]].map(([digit, text]) => element("span.legend", [
    svg("svg", { width: 12, height: 11 }, svg("rect", { width: 11, height: 11, ...shadeOf(digit) })), ` ${text}`,
  ]));
  return element("figure.errors", [
    element("h4", `Where the wrong elements lie: ${grouped(elements)} of ${grouped(total)}`),
    element("div.beside", [plane, axes]),
    note(key),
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
      ["first appeared", result.since == null ? null : nightLink(findings.nights[result.since])],
      ["history", result.history && historyList(result.history)],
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
    onclose() {
      if (dialog.open || !address().has("case")) return;
      const filters = filtersOf(address());
      history.pushState(null, "", Object.keys(filters).length ? casesAddress(filters) : location.href.split("#")[0]);
    },
    onclick: (event) => event.target === dialog && dialog.close(),
  });
  document.body.append(dialog);
  function followAddress() {
    const id = address().get("case");
    if (id === null) return dialog.close();
    const view = resultsById.has(id) ? caseView(resultsById.get(id))
      : element("p", ["This run has no case ", element("span.id", id), "."]);
    dialog.replaceChildren(element("div", [element("button.close", "Close", { onclick: () => dialog.close() }), view]));
    if (!dialog.open) dialog.showModal();
  }
  addEventListener("hashchange", followAddress);
  followAddress();
}
