// Operators against types. A cell leads to its cases.

const hasFailure = (some) => some.some((result) => result.verdict === "fail");

/** Those with failures first. */
function operatorsByUrgency() {
  return [...resultsByOperator].sort(([, a], [, b]) => hasFailure(b) - hasFailure(a));
}

function matrixSection(showCases) {
  const types = [...groupBy(results, (result) => result.dtype)]
    .sort(([, a], [, b]) => b.length - a.length).map(([type]) => type);
  const cellsOf = ([op, own]) => {
    const byType = groupBy(own, (result) => result.dtype);
    return [op, ...types.map((dtype) => byType.has(dtype) &&
      element("a", tally(byType.get(dtype)), { href: "#cases", onclick: () => showCases({ op, dtype }) }))];
  };
  return section("matrix", "Operators and types",
                 table(["operator", ...types], operatorsByUrgency(), cellsOf, 30));
}

