#include <nlohmann/json.hpp>

#include "conformance/debugging/shrink_graph.h"
#include "conformance/runs/result_format.h"
#include "core/digest.h"
#include "replay.h"
#include "reports/table.h"
#include "vectors/export.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

fs::path export_shrunk(const Given& given, const Target& target, const SweepOptions& options,
                       const CaseSpec& spec) {
  const fs::path stem =
      fs::path(given.text("run")) / "shrunk" / to_digest(hash_of(given.text("case")));
  fs::path out = given.text("--out", stem);
  for (int copy = 2; !given.has("--out") && fs::exists(out); ++copy) {
    out = fmt::format("{}-{}", stem.string(), copy);
  }
  export_vectors(target, {spec},
                 {.selection = options.selection,
                  .out = out,
                  .model = usual_model(target),
                  .tensors = {"npy"}});
  return out;
}

}  // namespace

CaseSpec shrink_replayed(const Replay& replay, Json& answer) {
  const Shrunk shrunk = shrink(replay.target, replay.options, replay.spec, replay.result);
  const CaseSpec& spec = shrunk.spec;
  const std::string folder =
      spec.placement_only
          ? ""
          : export_shrunk(replay.given, replay.target, replay.options, spec).string();
  answer["shrunk"] = describe(shrunk.result);
  answer["shrunk"].update({{"cost", spec.cost}, {"folder", text_or_null(folder)}});
  std::vector<std::string> listing;
  if (spec.graph) {
    const Graph graph = build_case(replay.target, spec, replay.options.selection.seed).graph;
    listing = list_nodes(graph);
    for (const Node& node : graph.nodes) {
      answer["shrunk"]["nodes"].push_back({{"name", node.name}, {"op", public_name(node.op)}});
    }
  }
  if (replay.prints_text()) {
    fmt::print("Shrunk in {} runs{} to\n", shrunk.runs,
               spec.blanks.empty() ? "" : ", with the data that does not matter made zero,");
    print_result(shrunk.result);
    if (spec.graph) {
      fmt::print("{} node{}:\n", listing.size(), listing.size() == 1 ? " remains" : "s remain");
    }
    for (const std::string& line : listing) {
      fmt::print("  {}\n", printable(line));
    }
    fmt::print("{}", folder.empty() ? "" : "Exported to " + folder + "\n");
  }
  return spec;
}

}  // namespace opsweep
