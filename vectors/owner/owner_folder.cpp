#include "vectors/owner/owner_folder.h"

#include <nlohmann/json.hpp>

#include "core/files.h"
#include "core/formats/npy.h"
#include "core/json.h"
#include "vectors/owner/owner_report.h"

namespace opsweep {

std::map<std::string, std::string_view> reproducer_files();

namespace {

/// Writes the tensors as STEM_0.npy and so on, and lists them.
Json write_listed_tensors(const std::filesystem::path& folder, const std::string& stem,
                          const std::vector<std::string>& names,
                          const std::vector<Tensor>& tensors) {
  Json listed = Json::array();
  for (size_t i = 0; i < tensors.size(); ++i) {
    const std::string file = fmt::format("{}_{}.npy", stem, i);
    std::filesystem::create_directories((folder / file).parent_path());
    write_file(folder / file, to_npy(tensors[i]));
    listed.push_back({{"name", i < names.size() ? names[i] : ""},
                      {"dtype", name_of(tensors[i].dtype())},
                      {"shape", tensors[i].shape()},
                      {"file", file}});
  }
  return listed;
}

Json write_inferences(const std::filesystem::path& folder, const Evidence& evidence) {
  const Graph& graph = evidence.test.graph;
  Json listed = Json::array();
  for (const auto& [inputs, expected, actual] : evidence.inferences) {
    const std::string place = fmt::format("inference_{}/", listed.size() + 1);
    listed.push_back(
        {{"inputs", write_listed_tensors(folder, place + "input", graph.inputs, inputs)},
         {"expected", write_listed_tensors(folder, place + "expected", graph.outputs, expected)},
         {"actual", write_listed_tensors(folder, place + "actual", graph.outputs, actual)}});
  }
  return listed;
}

/// The worst of the last inference's, each with the error that it was allowed.
Json wrong_elements(const Evidence& evidence) {
  Json listed = Json::array();
  if (const std::optional<WrongOutput>& wrong = evidence.result.mismatch) {
    for (const WrongElement& element : wrong->worst) {
      listed.push_back(
          {{"output", wrong->output}, {"index", element.index}, {"bound", element.bound}});
    }
  }
  return listed;
}

}  // namespace

void write_owner_folder(const std::filesystem::path& folder, const Evidence& evidence,
                        const Target& target, const SweepOptions& options) {
  std::filesystem::create_directories(folder);
  std::optional<StackScript> script;
  if (const auto* make = stack_scripts().find(options.device.kind())) {
    script = (*make)(options.device, target);
    const std::string name = script_name(*script);
    write_file(folder / name, fmt::format("{}\n\n{}", script->source, reproducer_files().at(name)));
  }
  const std::string model = "model." + evidence.model_format;
  write_file(folder / model, evidence.model);
  const Json failure{{"case", evidence.result.id},
                     {"device", evidence.device_description},
                     {"settings", script ? script->settings : options.device.settings},
                     {"reason", name_of(evidence.result.reason)},
                     {"message", evidence.result.message},
                     {"model", model},
                     {"repeat", options.repeat},
                     {"inferences", write_inferences(folder, evidence)},
                     {"wrong_elements", wrong_elements(evidence)}};
  write_file(folder / "failure.json", to_text(failure, 1) + "\n");
  write_file(folder / "README.md", owner_report(evidence, target, options, script));
}

}  // namespace opsweep
