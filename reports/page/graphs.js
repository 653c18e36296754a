// Which patterns, pairs and shapes of graph ran, and what became of a user's model.

/** A mark with its count for each verdict in a summary's counts. */
function countMarks(counts) {
  return Object.keys(SIGNS).filter((verdict) => counts[verdict] > 0)
    .map((verdict) => mark(verdict, grouped(counts[verdict])));
}

/** The marks lead to the cases whose ids hold the text. */
function countLink(counts, text) {
  return element("a", countMarks(counts), { href: casesAddress({ text }) });
}

function patternTable(patterns) {
  const fails = (pattern) => [pattern, ...pattern.near_misses].some(({ counts }) => counts.fail > 0);
  const cellsOf = ({ name, counts, near_misses: misses }) => {
    const text = `graphs/pattern/${name}/`;
    return [name, countLink(counts, text),
            misses.map((miss) => element("span.miss", [
              `${spaced(miss.name)} `, countLink(miss.counts, `${text} near_miss=${miss.name}`)]))];
  };
  return table(["pattern", "its cases", "near misses"],
               [...patterns].sort((a, b) => fails(b) - fails(a)), cellsOf, 30);
}

/** A cell shows the most urgent verdict of its pair. */
function pairTable(pairList) {
  const consumers = [...new Set(pairList.map((pair) => pair.consumer))].sort();
  const cellOf = ({ producer, consumer, counts }) => {
    const verdict = ["fail", "pass", "fallback", "unsupported", "skipped"].find((one) => counts[one] > 0);
    const spelled = Object.keys(SIGNS).filter((one) => counts[one] > 0).map((one) => `${counts[one]} ${one}`);
    return element("a", SIGNS[verdict], {
      class: `mark ${verdict}`, title: `${producer} into ${consumer}: ${spelled.join(", ")}`,
      href: casesAddress({ text: `graphs/pair/${producer}+${consumer}/` }),
    });
  };
  const cellsOf = ([producer, own]) => {
    const cells = new Map(own.map((pair) => [pair.consumer, cellOf(pair)]));
    return [producer, ...consumers.map((consumer) => cells.get(consumer))];
  };
  return element("div.pairs", table(["producer", ...consumers.map((name) => element("span", name))],
                                    [...groupBy(pairList, (pair) => pair.producer)], cellsOf));
}

function graphsSection() {
  if (!summary.graphs) return null;
  const { patterns, pairs: pairList, shapes, random } = summary.graphs;
  const shapeCells = ({ name, counts }) => [name, countLink(counts, `graphs/shape/${name}/`)];
  return section("graphs", "Graphs", [
    patterns.length > 0 && [element("h4", "Patterns"), patternTable(patterns)],
    pairList.length > 0 && [element("h4", "Pairs"), note("Each row's operator feeds each column's."),
                            pairTable(pairList)],
    shapes.length > 0 && [element("h4", "Shapes"), table(["shape of graph", "its cases"], shapes, shapeCells)],
    countMarks(random).length > 0 && [element("h4", "Random graphs"), countLink(random, "graphs/random/")],
  ]);
}

function modelSection() {
  if (!summary.model) return null;
  const { layers, blocks, whole, suspects } = summary.model;
  const { untested = [], notes = [] } = summary.model_notes ?? {};
  const suspectCells = (suspect) => [
    [suspect.nodes.join(", ") || "the whole model", suspect.alike > 0 && ` and ${suspect.alike} alike`],
    suspect.operators.join(", "), spaced(suspect.reason), caseLink(suspect.case),
  ];
  return section("model", "The model", [
    element("p", element("strong", findings.model_answer)),
    suspects.length > 0 && table(["what fails", "operators", "reason", "case"], suspects, suspectCells, 20),
    facts([["file", summary.selection.from_model?.file],
           ["layers", countLink(layers, "model/layer/")],
           ["blocks", countLink(blocks, "model/block/")],
           ["the whole", countLink(whole, "model/whole")]]),
    untested.length > 0 &&
      table(["not tested", "operator", "because"], untested, ({ name, op, reason }) => [name, op, reason], 20),
    notes.map((text) => note(text)),
  ]);
}
