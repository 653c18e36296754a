"use strict";

const data = (id) => JSON.parse(document.getElementById(id).textContent);
const summary = data("summary");
const results = data("results");
const MOST_ROWS = 200;

// Children that are strings become text nodes, so nothing from a run is ever parsed as HTML.
function element(tag, children, properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...[children].flat());
  return node;
}

function table(header, rows) {
  const row = (tag, cells) => element("tr", cells.map((cell) => element(tag, String(cell ?? ""))));
  return element("table", [row("th", header), ...rows.map((cells) => row("td", cells))]);
}

function caseTable(cases) {
  const fields = ["id", "verdict", "reason", "rule", "documented", "placed", "cycles", "message"];
  const shown = cases.slice(0, MOST_ROWS);
  return element("div", [
    element("p", `Showing ${shown.length} of ${cases.length}.`),
    table(fields, shown.map((result) => fields.map((field) => result[field]))),
  ]);
}

function caseSearch() {
  const list = element("div", caseTable(results));
  const box = element("input", [], { type: "search", placeholder: "Filter by id or verdict" });
  box.oninput = () =>
    list.replaceChildren(caseTable(results.filter((r) => `${r.id} ${r.verdict}`.includes(box.value))));
  return [box, list];
}

function describeSide(side) {
  const found = side.case ? `${JSON.stringify(side.actual)} in ${side.case}` : "no case found";
  return `${side.inside ? "inside" : "outside"} ${side.limit}: ${side.impossible ?? found}`;
}

function ruleTable() {
  return table(
    ["operator", "rule", "limit", "status", "sides"],
    summary.rules.list.map((rule) => [
      rule.op,
      rule.rule,
      `${rule.text}\n${rule.note}`,
      rule.implied_by.length ? `implied by ${rule.implied_by.join(", ")}` : rule.status,
      rule.sides.map(describeSide).join("\n"),
    ]),
  );
}

const { provenance, comparisons, rules } = summary;
const outcome = summary.failed ? "failed" : "passed";
const failures = results.filter((result) => result.verdict === "fail");
const facts = ["version", "level", "seed", "started", "fault"].map((key) => [key, summary[key]]);

document.querySelector("main").append(
  element("h1", `${summary.target} on ${summary.device}: ${outcome}`, { className: outcome }),
  element("p", `${comparisons.exact} results were compared exactly and ${comparisons.bound} within a bound; ` +
    `${comparisons.placement_unknown} had no known placement. ${rules.covered} of ${rules.total} rules are covered.`),
  element("ul", provenance.caveats.map((caveat) => element("li", caveat))),
  ...(failures.length ? [element("h2", "Failures"), caseTable(failures)] : []),
  element("h2", "Operators"),
  table(
    ["operator", ...Object.keys(summary.counts), "note"],
    [...summary.operators, { name: "total", counts: summary.counts }].map((op) => [
      op.name, ...Object.values(op.counts), provenance.notes[op.name],
    ]),
  ),
  element("h2", "Provenance"),
  table(["", ""], [
    ["source", `${provenance.source} (${provenance.version})`],
    ["target digest", provenance.digest],
    ...facts,
    ...Object.entries(summary.settings),
    ...Object.entries(summary.labels),
  ]),
  element("details", [element("summary", "Rules"), ruleTable()]),
  element("h2", "Cases"),
  ...caseSearch(),
);
