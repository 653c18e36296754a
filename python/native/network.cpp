#include "reports/network.h"

#include <nlohmann/json.hpp>

#include "bindings.h"
#include "conformance/targets/own/own_operators.h"
#include "core/files.h"
#include "core/formats/model_file.h"
#include "networks/user_options.h"
#include "reports/trace.h"

namespace opsweep {
namespace {

Graph graph_of(const py::object& model, const Target& target, const ModelOptions& options) {
  const OwnOperators own = own_operators(target);
  return py::isinstance<py::bytes>(model)
             ? parse_onnx(model.cast<std::string_view>(), options.input_shapes, {}, own)
             : read_model(model.cast<std::filesystem::path>(), options.input_shapes, own);
}

std::string check(const py::object& model, const std::string& target, const ModelOptions& options) {
  const Target loaded = load_target(target);
  return to_text(describe_check(check_model(graph_of(model, loaded, options), loaded, options)));
}

py::tuple simulate(const py::object& model, const std::string& target,
                   const ModelOptions& model_options, const py::kwargs& given) {
  const auto text = [&](const char* key) { return given[key].cast<std::string>(); };
  SimulationOptions options{
      model_options,
      {.input_files = given["input_files"].cast<std::vector<std::string>>(),
       .calibration_folders = given["calibration"].cast<std::vector<std::string>>(),
       .seed = given["seed"].cast<uint64_t>()},
      {text("device"), given["settings"].cast<Settings>(), text("fault")},
      given["timing_only"].cast<bool>()};
  if (!text("method").empty()) {
    options.model.calibration = parse_calibration(text("method"));
  }
  const Target loaded = load_target(target);
  Graph graph = graph_of(model, loaded, model_options);
  for (const auto& [key, array] : given["arrays"].cast<py::dict>()) {
    const bool is_first = key.is_none() && !graph.inputs.empty();
    options.samples.input_tensors.emplace(
        is_first ? graph.inputs[0] : py::str(key).cast<std::string>(), to_tensor(array));
  }
  const NetworkRun run = simulate_model(std::move(graph), loaded, options);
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
