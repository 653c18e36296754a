// The run's data, as html.cpp writes it.

const [findings, ...rows] = JSON.parse(document.getElementById("data").textContent);
const summary = findings.summary;
const results = rows.map(
  ([id, op, dtype, verdict, reason, rule, documented, placed, comparison, cycles, more]) =>
    ({ id, op, dtype, verdict, reason, rule, documented, placed, comparison, cycles, ...more,
       placement: placed ?? "unknown" }));
const resultsById = new Map(results.map((result) => [result.id, result]));
const resultsByOperator = groupBy(results, (result) => result.op);

// Each verdict has a sign of its own, so that colour never carries it alone.
const SIGNS = { pass: "✓", fallback: "↓", fail: "✗", unsupported: "∅", skipped: "○" };

function mark(verdict, text = verdict) {
  return element("span", `${SIGNS[verdict] ?? "?"} ${text}`,
                 { class: `mark ${verdict in SIGNS ? verdict : ""}`, title: verdict });
}

/** A mark with its count for each verdict that these results have. */
function tally(some) {
  const byVerdict = groupBy(some, (result) => result.verdict);
  return Object.keys(SIGNS).filter((verdict) => byVerdict.has(verdict))
    .map((verdict) => mark(verdict, grouped(byVerdict.get(verdict).length)));
}

function shellWord(text) {
  return /^[\w+=,./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** A run that was downloaded or moved is where its page now is. */
function runFolder() {
  if (!findings.beside_run || location.protocol !== "file:") return findings.folder;
  try {
    return decodeURIComponent(location.pathname.replace(/\/[^/]*$/, "")) || "/";
  } catch {
    return findings.folder;
  }
}

function replayCommand(id) {
  const words = [runFolder(), id].map(shellWord).join(" ");
  return `${findings.replay} ${id.startsWith("-") ? "-- " : ""}${words}`;
}

function caseLink(id) {
  return resultsById.has(id) ? caseAnchor("a.id", id, id) : element("span.id", id);
}

