// What broke: failures by likely cause, other changes since the baseline, and the waivers.

function causeView(cause, failures, open) {
  const example = resultsById.get(cause.example);
  const since = findings.nights[failures.reduce((first, one) => Math.min(first, one.since), Infinity)];
  const title = [
    element("span", spaced(cause.standing), { class: `standing ${cause.standing}` }),
    element("strong", cause.title),
    element("span.note", [counted(failures.length, "case"), since && `, since ${since.name}`]),
  ];
  const list = () => table(["case", "message"], failures,
                           (one) => [caseLink(one.id), one.message?.split("\n")[0]], 20);
  const waiver = summary.waivers?.list[example.waiver];
  const operators = Object.entries(cause.operators).sort(([, a], [, b]) => b - a);
  const node = disclosure(title, () => [
    element("p", ["For example ", caseLink(example.id), waiver && `. Waiver: ${waiverText(waiver)}`]),
    operators.length > 1 && note(operators.map(([op, count]) => `${op} ${grouped(count)}`).join(", ")),
    evidence(example, 4),
    failures.length > 1 && disclosure(`All ${grouped(failures.length)} cases`, list),
  ], open);
  node.className = "cause";
  return node;
}

function failuresSection() {
  if (findings.causes.length === 0) return null;
  const byCause = groupBy(results.filter((one) => one.verdict === "fail"), (one) => one.cause);
  const views = (from, to) => findings.causes.slice(from, to).map((cause, i) =>
    causeView(cause, byCause.get(from + i), from + i === 0 && findings.failed));
  const shown = 30;
  const rest = findings.causes.length - shown;
  return section("failures", "Failures", [
    views(0, shown),
    rest > 0 && disclosure(`${counted(rest, "more cause")}`, () => views(shown)),
  ]);
}

function changesSection() {
  if (!summary.baseline) return null;
  const { folder, started, counts, cycle_threshold: threshold } = summary.baseline;
  const byKind = groupBy(findings.changes, (change) => change.kind);
  const titles = {
    cycle_regressions: `slower by more than ${threshold}%`,
    changed: "changed, so their values are not comparable",
    vanished: findings.newly_skipped > 0
      ? `vanished, with ${grouped(findings.newly_skipped)} that the device now skips`
      : "vanished, or no longer run",
  };
  const opened = ["worsened", "new_fallbacks", "cycle_regressions",
                  findings.newly_skipped > 0 && "vanished"];
  const view = ([kind, listed]) => disclosure(`${titles[kind] ?? spaced(kind)}: ${grouped(counts[kind])}`,
    () => [
      table(["case", "before", "after"], listed, (one) => [caseLink(one.id), one.before, one.after], 10),
      counts[kind] > listed.length && note("`opsweep diff --json` lists the rest."),
    ], opened.includes(kind));
  return section("changes", "Changes", [
    note([`Against the baseline of ${started}, `, code(folder), byKind.size ? "." : ": none."]),
    [...byKind].map(view),
  ]);
}

function waiversSection() {
  if (!summary.waivers) return null;
  const limits = (waiver) => ["max_error", "max_share", "cases"]
    .filter((key) => waiver[key] != null).map((key) => `${key} = ${waiver[key]}`).join(", ");
  const state = ({ stale, remark }) =>
    remark ? element("strong", stale ? `stale: ${remark}` : remark) : "in force";
  return section("waivers", "Waivers", table(
    ["pattern", "reason", "expires", "limits", "failures", "state"], summary.waivers.list,
    (waiver) => [
      code(waiver.pattern), waiver.reason, waiver.expires, limits(waiver),
      waiver.failures + waiver.above_cap, state(waiver),
    ]));
}

