// The documented limits with the cases on either side of them, and what the sweep could not cover.

const verdictOf = (side) => resultsById.get(side.case)?.verdict;
const valueOf = (side) => typeof side.actual === "number" ? grouped(side.actual)
  : Array.isArray(side.actual) ? `[${side.actual.join(", ")}]` : `${side.actual ?? "absent"}`;

const WORST_FIRST = ["fail", "fallback", "pass", "unsupported", "skipped"];

/** An id is ROW/TYPE/KNOBS/DATA. */
const settingOf = ({ id }) => id.split("/").filter((_, part) => part === 0 || part === 2).join("/");
const resultsBySetting = groupBy(results, settingOf);

/** The worst of the cases at a side's value: with any data, and in any type that the list treats alike. */
function worstAt(side) {
  const own = resultsById.get(side.case);
  if (!own) return null;
  const isAlike = (other) => other.dtype === own.dtype ||
    (!/type|bytes/.test(side.subject) && other.rule === own.rule && other.documented === own.documented);
  const urgency = (result) => WORST_FIRST.indexOf(result.verdict);
  return resultsBySetting.get(settingOf(own)).filter(isAlike)
    .reduce((worst, other) => urgency(other) < urgency(worst) ? other : worst, own);
}

function sideMark(side) {
  const worst = worstAt(side);
  const title = `${side.inside ? "inside" : "outside"} ${side.limit}: ${worst?.id ?? side.case}`;
  return worst ? caseAnchor("a", mark(worst.verdict, valueOf(side)), worst.id, { title })
    : element("span.mark", valueOf(side), { title: `${title} (not in this run)` });
}

function isLowerBound({ limit, subject }) {
  const subjectFirst = limit.startsWith(subject);
  return (subjectFirst ? limit.slice(subject.length) : limit).match(/[<>]/)?.[0] ===
    (subjectFirst ? ">" : "<");
}

/** The sides that bound one number, as a band between its cases. Null if they form no interval. */
function rangeView(sides) {
  const found = sides.filter((side) => side.case).sort((a, b) => a.actual - b.actual);
  const inside = found.filter((side) => side.inside);
  if (inside.length === 0 || !sides.every((side) => side.required) ||
      !found.every((side) => typeof side.actual === "number")) return null;
  const below = found.filter((side) => !side.inside && side.actual < inside[0].actual);
  const above = found.filter((side) => !side.inside && side.actual > inside.at(-1).actual);
  if (below.length + inside.length + above.length < found.length) return null;
  const beyond = (cases, lower) => {
    const missing = sides.find((side) => !side.inside && !side.case && isLowerBound(side) === lower);
    return cases.length ? cases.map(sideMark) : missing &&
      element("span.note", missing.impossible ? "cannot exist" : "no case", { title: missing.impossible });
  };
  const [left, right] = [beyond(below, true), beyond(above, false)];
  return element("div.range", [
    element("div.before", left),
    element(`div.band${left ? ".starts" : ""}${right ? ".ends" : ""}`,
            [!left && element("span"), inside.map(sideMark), !right && element("span")]),
    element("div", right),
  ]);
}

/** Any other sides: those inside, then those outside. */
function choiceView(sides) {
  const marks = (inside) => sides.filter((side) => side.case && side.inside === inside).map(sideMark);
  return sides.some((side) => side.case) && element("div.range",
    [element("div"), element("div.band.starts.ends.choices", marks(true)), element("div", marks(false))]);
}

function ruleCells(rule) {
  const bySubject = groupBy(rule.sides, (side) => side.subject);
  const pictures = [...bySubject].map(([subject, sides]) => {
    const view = rangeView(sides) ?? choiceView(sides);
    return view && [bySubject.size > 1 && element("div.subject", subject), view];
  });
  const aimed = resultsByOperator.get(rule.op).filter((result) =>
    result.rule === rule.rule && result.id.startsWith(`${rule.row}/`));
  const ids = new Set([...rule.sides.map((side) => side.case), ...aimed.map((result) => result.id)]);
  ids.delete(null);
  const listed = (id) => element("div",
    [resultsById.has(id) && mark(resultsById.get(id).verdict, ""), caseLink(id)]);
  return [
    [element("strong", rule.rule), rule.row !== rule.op && note(rule.row)],
    [code(rule.text), rule.note && note(rule.note)],
    [pictures, ids.size > 0 && disclosure(counted(ids.size, "case"), () => [...ids].map(listed))],
    rule.status === "implied" ? `implied by ${rule.implied_by.join(", ")}`
      : element(rule.status === "uncovered" ? "strong" : "span", spaced(rule.status)),
  ];
}

function limitsSection() {
  const rulesByOperator = groupBy(summary.rules.list, (rule) => rule.op);
  const operators = operatorsByUrgency().filter(([op]) => rulesByOperator.has(op));
  if (operators.length === 0) return null;
  const view = ([op, own], i) => {
    const rules = rulesByOperator.get(op);
    const notes = [...new Set(rules.map((rule) => summary.provenance.notes[rule.row]))];
    return disclosure(
      [element("strong", op), element("span.note", counted(rules.length, "rule")), tally(own)],
      () => [notes.filter(Boolean).map(note),
             table(["rule", "limit", "cases inside the band, and outside it", "status"], rules, ruleCells)],
      i === 0);
  };
  return section("limits", "Limits", element("div.operators", operators.map(view)));
}

function coverageSection() {
  const { list, covered, total } = summary.rules;
  const withStatus = (status) => list.filter((rule) => rule.status === status);
  const unreached = (rule) => rule.sides
    .filter((side) => !side.impossible && (verdictOf(side) ?? "skipped") === "skipped" &&
                      !["placement_only", "weak"].includes(resultsById.get(side.case)?.reason))
    .map((side) => element("div", `${side.inside ? "inside" : "outside"} ${side.limit}: ` +
                                  (side.case ? "its case was not run" : "no case was found")));
  const impossible = list.flatMap((rule) =>
    rule.sides.filter((side) => side.impossible).map((side) => ({ rule, side })));
  const part = (title, header, items, cellsOf) => disclosure(`${title}: ${grouped(items.length)}`,
    () => items.length ? table(header, items, cellsOf) : note("None."));
  return section("coverage", "Rule coverage", [
    element("p", [`${grouped(covered)} of ${counted(total, "rule")} are covered: each alone decides a `,
                  "case on either side. Rules that are implied or always met are not in that total."]),
    part("Uncovered rules", ["operator", "rule", "missing"], withStatus("uncovered"),
         (rule) => [rule.op, rule.rule, unreached(rule)]),
    part("Implied rules", ["operator", "rule", "limit", "implied by"], withStatus("implied"),
         (rule) => [rule.op, rule.rule, code(rule.text), rule.implied_by.join(", ")]),
    part("Rules that every valid node meets", ["operator", "rule", "limit"], withStatus("always_met"),
         (rule) => [rule.op, rule.rule, code(rule.text)]),
    part("Sides that cannot exist", ["operator", "rule", "side", "because"], impossible,
         ({ rule, side }) => [rule.op, rule.rule,
                              [side.inside ? "inside " : "outside ", code(side.limit)], side.impossible]),
    part("Cases checked for placement only", ["case", "rule", "documented", "placed"],
         results.filter((result) => result.reason === "placement_only"),
         (result) => [caseLink(result.id), result.rule, result.documented, result.placed]),
    part("Weak cases, which could not tell a wrong output from the right one", ["case", "message"],
         results.filter((result) => result.reason === "weak"),
         (result) => [caseLink(result.id), result.message]),
  ]);
}

