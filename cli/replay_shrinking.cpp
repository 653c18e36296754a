#include <nlohmann/json.hpp>

#include "conformance/debugging/shrink_graph.h"
#include "conformance/runs/result_format.h"
#include "core/digest.h"
#include "replay.h"
#include "reports/table.h"
#include "vectors/export.h"
#include "vectors/owner/owner_folder.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

fs::path folder_for(const Given& given) {
  const fs::path stem =
      fs::path(given.text("run")) / "shrunk" / to_digest(hash_of(given.text("case")));
  fs::path out = given.text("--out", stem);
  for (int copy = 2; !given.has("--out") && fs::exists(out); ++copy) {
    out = fmt::format("{}-{}", stem.string(), copy);
  }
  return out;
}

void export_shrunk(const Replay& replay, const Shrunk& shrunk, const ExportOptions& vectors) {
  if (!shrunk.spec.placement_only) {
    export_vectors(replay.target, {shrunk.spec}, vectors);
  }
  write_owner_folder(vectors.out,
                     gather_evidence(replay.target, replay.options, shrunk.spec, shrunk.result),
                     replay.target, replay.options);
}

}  // namespace

CaseSpec shrink_replayed(const Replay& replay, Json& answer) {
  const ExportOptions vectors{.selection = replay.options.selection,
                              .out = folder_for(replay.given),
                              .model = usual_model(replay.target),
                              .tensors = {"npy"}};
  vectors.check();
  const Shrunk shrunk = shrink(replay.target, replay.options, replay.spec, replay.result);
  const CaseSpec& spec = shrunk.spec;
  export_shrunk(replay, shrunk, vectors);
  const std::string folder = vectors.out;
  answer["shrunk"] = describe(shrunk.result);
  answer["shrunk"].update({{"cost", spec.cost}, {"folder", folder}});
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
    fmt::print("Exported to {}, with a README.md for the stack's owner\n", folder);
  }
  return spec;
}

}  // namespace opsweep
