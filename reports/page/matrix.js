// Operators against types. A count leads to its cases.

const hasFailure = (some) => some.some((result) => result.verdict === "fail");

/** Those with failures first. */
function operatorsByUrgency() {
  return [...resultsByOperator].sort(([, a], [, b]) => hasFailure(b) - hasFailure(a));
}

/** A pass shows less if the node never ran, or if nobody knows where it did. */
const MATRIX_MARKS = [
  { filters: { verdict: "pass", placement: "native" }, meaning: "right, on the backend under test" },
  { filters: { verdict: "pass", placement: "folded" }, sign: "≡", meaning: "right, and removed before execution" },
  { filters: { verdict: "pass", placement: "unknown" }, sign: "?", meaning: "right, but the device does not say where it ran" },
  { filters: { verdict: "fallback" }, meaning: "right, on the CPU" },
  { filters: { verdict: "fail" }, meaning: "failed" },
  { filters: { verdict: "unsupported" }, meaning: "refused, as the list says" },
  { filters: { verdict: "skipped" }, meaning: "not compared" },
];

const matching = (some, filters) =>
  some.filter((result) => Object.entries(filters).every(([field, value]) => result[field] === value));

function matrixMark({ filters, sign, meaning }, text) {
  const node = sign ? element("span.mark", `${sign} ${text}`) : mark(filters.verdict, text);
  node.title = meaning;
  return node;
}

function operatorSummary(own) {
  const count = (filters) => matching(own, filters).length;
  const [failed, passed, onCpu] = ["fail", "pass", "fallback"].map((verdict) => count({ verdict }));
  if (failed > 0) {
    return element("strong.bad", `Fails ${grouped(failed)} of ${counted(failed + passed + onCpu, "case")}`);
  }
  if (passed + onCpu === 0) return count({ verdict: "unsupported" }) > 0 ? "Not supported" : "Not tested";
  if (count({ verdict: "pass", placement: "unknown" }) > 0) return "Right; placement not known";
  if (passed === 0) return "Right, on the CPU only";
  if (count({ verdict: "pass", placement: "native" }) === 0) return "Removed before execution";
  return onCpu > 0 ? "Right; some cases on the CPU" : "Right";
}

function matrixSection() {
  const types = [...groupBy(results, (result) => result.dtype)]
    .sort(([, a], [, b]) => b.length - a.length).map(([type]) => type);
  const cellsOf = ([op, own]) => {
    const byType = groupBy(own, (result) => result.dtype);
    const counts = (dtype) => MATRIX_MARKS.map((kind) => {
      const count = matching(byType.get(dtype) ?? [], kind.filters).length;
      return count > 0 &&
        element("a", matrixMark(kind, grouped(count)), { href: casesAddress({ op, dtype, ...kind.filters }) });
    });
    return [op, operatorSummary(own), ...types.map(counts)];
  };
  const operators = operatorsByUrgency();
  return section("matrix", "Operators and types", [
    element("p.key", MATRIX_MARKS.map((kind) => [matrixMark(kind, kind.meaning), " "])),
    table(["operator", "in short", ...types], operators, cellsOf, operators.length),
  ]);
}
