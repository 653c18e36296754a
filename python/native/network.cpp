#include "reports/network.h"

#include <nlohmann/json.hpp>

#include "bindings.h"
#include "conformance/targets/own/own_operators.h"
#include "core/files.h"
#include "networks/inputs/user_model.h"
#include "networks/inputs/user_options.h"
#include "reports/trace.h"

namespace opsweep {
namespace {

Graph graph_of(const py::object& model, const Target& target, const ModelOptions& options,
               const SampleSources& samples) {
  const UserModel source = py::isinstance<py::bytes>(model)
                               ? UserModel(model.cast<std::string_view>())
                               : UserModel(model.cast<std::filesystem::path>());
  return read_user_model(source, own_operators(target), options, samples);
}

SampleSources inputs_of(const py::kwargs& given) {
  SampleSources samples{.input_files = given["input_files"].cast<std::vector<std::string>>()};
  for (const auto& [name, array] : given["arrays"].cast<py::dict>()) {
    samples.input_tensors.emplace(name.cast<std::string>(), to_tensor(array));
  }
  return samples;
}

std::string check(const py::object& model, const std::string& target, const ModelOptions& options,
                  const py::kwargs& given) {
  const Target loaded = load_target(target);
  return to_text(describe_check(check_model(graph_of(model, loaded, options, inputs_of(given)),
                                            loaded, options, given["device"].cast<std::string>())));
}

py::tuple simulate(const py::object& model, const std::string& target,
                   const ModelOptions& model_options, const py::kwargs& given) {
  const auto text = [&](const char* key) { return given[key].cast<std::string>(); };
  SimulationOptions options{model_options,
                            inputs_of(given),
                            {text("device"), given["settings"].cast<Settings>(), text("fault")},
                            given["timing_only"].cast<bool>(),
                            given["min_cosine"].cast<std::optional<double>>(),
                            given["find_overrides"].cast<std::optional<double>>()};
  options.samples.calibration_folders = given["calibration"].cast<std::vector<std::string>>();
  options.samples.seed = given["seed"].cast<uint64_t>();
  normalise_first_input(options.model, given["mean"].cast<std::vector<double>>(),
                        given["scale"].cast<std::vector<double>>());
  if (!text("method").empty()) {
    options.model.calibration = parse_calibration(text("method"));
  }
  const Target loaded = load_target(target);
  const NetworkRun run =
      simulate_model(graph_of(model, loaded, options.model, options.samples), loaded, options);
  if (!text("trace").empty()) {
    write_file(text("trace"), perfetto_trace(run.jobs, run.ratings, run.device));
  }
  if (!text("html").empty()) {
    write_file(text("html"), simulation_page(run));
  }
  py::list values;
  for (const OutputResult& output : run.outputs) {
    values.append(output.values ? py::object(to_array(*output.values)) : py::none());
  }
  return py::make_tuple(to_text(describe_run(run)), values);
}

void bind_network(py::module_& module) {
  py::class_<ModelOptions>(module, "ModelOptions")
      .def(py::init([](const std::string& hb_config, const InputShapes& shapes,
                       const std::vector<std::string>& overrides) {
        return model_options(hb_config, shapes, overrides);
      }));
  module.def("check", check);
  module.def("simulate", simulate);
}

const bool registered = bindings().add({{"network", bind_network}});

}  // namespace
}  // namespace opsweep
