// The page, from top to bottom.

const pairs = (settings) => Object.entries(settings ?? {}).map((pair) => pair.join("=")).join(", ");

function banner() {
  const { exact, bound, placement_unknown: unknown } = summary.comparisons;
  const { shard, rules, everyday } = summary;
  const tile = (verdict) => element("a.tile", [
    element("strong", grouped(summary.counts[verdict])), mark(verdict),
  ], { href: casesAddress({ verdict }) });
  const context = [summary.started.replace("T", " ").replace("Z", " UTC"), `level ${summary.level}`,
                   shard.count > 1 && `shard ${shard.number} of ${shard.count}`,
                   summary.fault && `fault ${summary.fault}`, pairs(summary.labels)];
  return element(findings.failed ? "header.failed" : "header.passed", [
    element("h1", `${SIGNS[findings.failed ? "fail" : "pass"]} ${document.title}`),
    note(context.filter(Boolean).join(" · ")),
    findings.caveats.map((caveat) => element("p.caveat", caveat)),
    element("div.tiles", [
      Object.keys(SIGNS).map(tile),
      element("a.tile", [element("strong", `${grouped(rules.covered)} / ${grouped(rules.total)}`),
                         "rules covered"], { href: "#coverage" }),
    ]),
    note(`${grouped(exact)} results were compared exactly and ${grouped(bound)} within a bound; ` +
         `${grouped(unknown)} had no known placement. ` +
         `${grouped(everyday.compared)} of ${grouped(everyday.planned)} everyday layers ran. ` +
         `Cases skipped by the device: ${grouped(summary.skipped_by_device)}. ` +
         `Weak cases, which are no evidence: ${grouped(summary.weak)}.`),
  ]);
}

function provenanceSection() {
  const { provenance, selection } = summary;
  return section("provenance", "Provenance", [
    facts([
      ["opsweep", summary.version],
      ["target", [summary.target, provenance.title && `: ${provenance.title}`]],
      ["source", `${provenance.source} (${provenance.version})`],
      ["target digest", code(provenance.digest)],
      ["device", [summary.device, summary.device_description && `: ${summary.device_description}`]],
      ["settings", pairs(summary.settings)],
      ["fault", summary.fault],
      ["expected values from", summary.reference],
      ["required", summary.require.join(", ")],
      ["level", summary.level],
      ["seed", findings.seed],
      ["operators", selection?.ops.join(", ")],
      ["filter", selection?.filter],
      ["grid", Object.entries(selection?.grid ?? {}).map((pair) => pair.join("=")).join(" ")],
      ["failures of", selection?.failed_in],
      ["started", summary.started],
      ["labels", pairs(summary.labels)],
    ]),
    provenance.caveats.length > 0 && [
      element("h4", "Caveats"),
      element("ul", provenance.caveats.map((caveat) => element("li", caveat))),
    ],
  ]);
}

document.title = `${summary.target} on ${summary.device} ${findings.headline}`;
const sections = [
  modelSection(), failuresSection(), changesSection(), trendSection(), waiversSection(),
  errorsSection(), matrixSection(), graphsSection(), limitsSection(),
  coverageSection(), casesSection(), provenanceSection(),
].filter(Boolean);
document.body.append(
  banner(),
  element("nav", sections.map((one) => element("a", one.firstChild.textContent, { href: `#${one.id}` }))),
  element("main", sections),
);
followCaseLinks();
