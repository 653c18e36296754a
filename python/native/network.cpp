#include "reports/network.h"

#include <nlohmann/json.hpp>

#include "bindings.h"
#include "conformance/targets/own/own_operators.h"
#include "core/files.h"
#include "networks/inputs/user_model.h"
#include "networks/inputs/user_options.h"
#include "reports/exploration.h"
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

/// What `simulate` and `explore` share.
SimulationOptions simulation_of(const py::object& model, const ModelOptions& model_options,
                                const py::kwargs& given) {
  return {.model = model_options,
          .samples = inputs_of(given),
          .device = {given["device"].cast<std::string>(), given["settings"].cast<Settings>()},
          .energy_costs = EnergyCosts::from(given["energy"].cast<Settings>()),
          .model_name = py::isinstance<py::bytes>(model)
                            ? ""
                            : model.cast<std::filesystem::path>().filename().string()};
}

py::tuple simulate(const py::object& model, const std::string& target,
                   const ModelOptions& model_options, const py::kwargs& given) {
  const auto text = [&](const char* key) { return given[key].cast<std::string>(); };
  SimulationOptions options = simulation_of(model, model_options, given);
  options.device.fault = text("fault");
  options.timing_only = given["timing_only"].cast<bool>();
  options.least_cosine = given["min_cosine"].cast<std::optional<double>>();
  options.sought_cosine = given["find_overrides"].cast<std::optional<double>>();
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

std::string explore(const py::object& model, const std::string& target,
                    const ModelOptions& model_options, const py::kwargs& given) {
  ExplorationOptions options{.simulation = simulation_of(model, model_options, given),
                             .workers = given["jobs"].cast<std::optional<int64_t>>()};
  using Axes = std::vector<std::pair<std::string, std::vector<std::string>>>;
  for (const auto& [setting, values] : given["grid"].cast<Axes>()) {
    options.grid.push_back({setting, values});
  }
  const Target loaded = load_target(target);
  const Exploration exploration =
      explore_model(graph_of(model, loaded, options.simulation.model, options.simulation.samples),
                    loaded, options);
  if (const auto path = given["csv"].cast<std::string>(); !path.empty()) {
    write_file(path, exploration_csv(exploration));
  }
  if (const auto path = given["html"].cast<std::string>(); !path.empty()) {
    write_file(path, exploration_page(exploration));
  }
  return to_text(describe_exploration(exploration));
}

void bind_network(py::module_& module) {
  py::class_<ModelOptions>(module, "ModelOptions")
      .def(py::init([](const std::string& hb_config, const InputShapes& shapes,
                       const std::vector<std::string>& overrides) {
        return model_options(hb_config, shapes, overrides);
      }));
  module.def("check", check);
  module.def("simulate", simulate);
  module.def("explore", explore);
}

const bool registered = bindings().add({{"network", bind_network}});

}  // namespace
}  // namespace opsweep
