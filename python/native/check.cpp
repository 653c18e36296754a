#include "conformance/check.h"

#include <nlohmann/json.hpp>

#include "bindings.h"
#include "core/formats/model_file.h"

namespace opsweep {
namespace {

std::string check(const py::object& model, const std::string& target, const InputShapes& shapes) {
  Graph graph = py::isinstance<py::bytes>(model)
                    ? parse_onnx(model.cast<std::string_view>(), shapes)
                    : read_model(model.cast<std::filesystem::path>(), shapes);
  return to_text(describe_check(check_model(std::move(graph), load_target(target))));
}

const bool registered =
    bindings().add({{"check", [](py::module_& module) { module.def("check", check); }}});

}  // namespace
}  // namespace opsweep
