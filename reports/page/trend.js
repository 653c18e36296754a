// Many nights: a bar of failures for each, with the new ones solid.

/** A path from this page, which no browser may take for a scheme. */
const reportAddress = ({ report }) => report ? `./${report.split("/").map(encodeURIComponent).join("/")}` : null;

const nightLink = (night) => element(night.report ? "a" : "span", night.name, { href: reportAddress(night) });

/** Each turn is a night, and what the case then did: see trend.h. */
function historyList(turns) {
  return turns.map(([night, verdict, reason]) => element("div", [
    mark(verdict, verdict === "fail" ? spaced(reason) : `fixed: ${verdict}`), nightLink(findings.nights[night]),
  ]));
}

function trendChart(nights) {
  const [width, height, floor] = [1000, 170, 145];
  const step = Math.min(90, width / nights.length);
  const scale = (floor - 20) / Math.max(1, ...nights.map((night) => night.counts.fail));
  const labelEvery = Math.ceil(48 / step);
  const bars = nights.map((night, i) => {
    const top = floor - night.counts.fail * scale;
    const bar = (count, kind) =>
      svg("rect", { x: (i + 0.15) * step, y: top, width: 0.7 * step, height: count * scale, class: kind });
    const label = (y, text) => (nights.length - 1 - i) % labelEvery === 0 &&
      svg("text", { x: (i + 0.5) * step, y }, text);
    return svg("a", { href: reportAddress(night) }, [
      svg("title", {}, `${night.name}: ${night.counts.fail} failures, ${night.new_failures} new`),
      bar(night.counts.fail, "older"), bar(night.new_failures, "wrong"),
      label(top - 5, grouped(night.counts.fail)), label(floor + 17, night.started.slice(5, 10)),
    ]);
  });
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, class: "trend", role: "img",
                      "aria-label": "failures on each night" },
             [svg("line", { x1: 0, x2: step * nights.length, y1: floor, y2: floor }), bars]);
}

function trendSection() {
  if (findings.nights.length === 0) return null;
  const labels = (night) => Object.entries(night.labels).map((pair) => pair.join("=")).join(", ");
  return section("trend", "Trend", [
    note("Failures on each night. The solid part is new on that night, or fails for a new reason."),
    trendChart(findings.nights),
    table(["night", "status", "labels", "pass", "fallback", "fail", "new", "fixed"],
          [...findings.nights].reverse(),
          (night) => [nightLink(night), night.failed ? mark("fail", "failed") : mark("pass", "passed"),
                      labels(night), night.counts.pass, night.counts.fallback,
                      night.counts.fail, night.new_failures, night.fixes], 14),
  ]);
}

