#include <nlohmann/json.hpp>

#include "benches/bench_run.h"
#include "benches/bench_tensor.h"
#include "bindings.h"
#include "choice.h"
#include "conformance/runs/result_format.h"
#include "core/operator_name.h"
#include "devices/node_set_up.h"

namespace opsweep {
namespace {

/// With what turns its image into an array, and back.
struct LaidOutTensor : BenchTensor {
  MemoryLayout layout;

  Quantisation codes() const { return type.quantisation.value_or(Quantisation{.scales = {}}); }

  py::array array() const {
    return to_array(layout.from_image({type.dtype, type.shape}, image.value()));
  }

  py::bytes image_of(const py::handle& values) const {
    const Tensor given = to_tensor(values);
    if (given.dtype() != type.dtype || given.shape() != type.shape) {
      throw InputError("it is {}, not {}", to_string(given.type()),
                       to_string(TensorType{type.dtype, type.shape}));
    }
    return layout.to_image(given);
  }
};

py::object plain_value(const PlainAttribute& value) {
  if (!value.text.empty()) {
    return py::str(value.text);
  }
  const py::list numbers = value.reals.empty() ? py::cast(value.integers) : py::cast(value.reals);
  return value.is_scalar ? py::object(numbers[0]) : py::object(numbers);
}

class BenchCase {
 public:
  BenchCase(std::shared_ptr<BenchRun> run, std::shared_ptr<const DrawnCase> drawn)
      : run_(std::move(run)), drawn_(std::move(drawn)), graph_(graph_with_inputs(drawn_->test)) {}

  std::string label() const { return to_text(describe(label_of(run_->target(), drawn_->spec))); }
  size_t subject() const { return drawn_->test.subject; }
  std::vector<std::string> outputs() const { return graph_.outputs; }

  py::list nodes() const {
    py::list all;
    for (const Node& node : graph_.nodes) {
      all.append(py::make_tuple(node.name, public_name(node.op), node.inputs, node.outputs));
    }
    return all;
  }

  LaidOutTensor tensor(const std::string& name) const { return laid_out(name, graph_.value(name)); }

  py::dict attributes(size_t node) const {
    py::dict all;
    for (const auto& [name, value] : plain_attributes({graph_, graph_.nodes.at(node)})) {
      all[py::str(name)] = plain_value(value);
    }
    return all;
  }

  SetUp set_up(size_t node) const {
    return set_up_of({graph_, graph_.nodes.at(node)}, run_->arithmetic());
  }

  std::vector<LaidOutTensor> expected() const {
    std::vector<LaidOutTensor> all;
    for (const Tensor& output : expected_outputs(drawn_->test, run_->arithmetic())) {
      const std::string& name = graph_.outputs.at(all.size());
      all.push_back(laid_out(name, {graph_.value(name).type, false, output}));
    }
    return all;
  }

  std::string check(const std::vector<std::string>& images, std::optional<Cycles> cycles) const {
    return result_line(run_->check(*drawn_, images, cycles));
  }
  std::string skip(const std::string& why) const { return result_line(run_->skip(*drawn_, why)); }
  std::string fail(const std::string& why) const { return result_line(run_->fail(*drawn_, why)); }

 private:
  LaidOutTensor laid_out(const std::string& name, const Value& value) const {
    return {lay_out(name, value, run_->layout()), run_->layout()};
  }

  std::shared_ptr<BenchRun> run_;
  std::shared_ptr<const DrawnCase> drawn_;
  Graph graph_;
};

std::shared_ptr<BenchRun> open_bench(const std::string& target, const CaseChoice& cases,
                                     const py::kwargs& given) {
  const BenchOptions options{given["name"].cast<std::string>(),
                             {is_channels_last(given["layout"].cast<std::string>()),
                              given["word_bits"].cast<int64_t>(), given["align"].cast<int64_t>()},
                             given["exact"].cast<bool>()};
  return std::make_shared<BenchRun>(load_target(target), options_from(cases, given), options);
}

void bind_bench(py::module_& module) {
  using Laid = const LaidOutTensor&;
  py::class_<LaidOutTensor>(module, "BenchTensor")
      .def_readonly("name", &LaidOutTensor::name)
      .def_readonly("is_constant", &LaidOutTensor::is_constant)
      .def_readonly("word_bytes", &LaidOutTensor::word_bytes)
      .def_readonly("image_bytes", &LaidOutTensor::image_bytes)
      .def_property_readonly("dtype", [](Laid own) { return name_of(own.type.dtype); })
      .def_property_readonly("shape", [](Laid own) { return own.type.shape; })
      .def_property_readonly("scales", [](Laid own) { return own.codes().scales; })
      .def_property_readonly("scale_axis", [](Laid own) { return own.codes().axis; })
      .def_property_readonly("zero_point", [](Laid own) { return own.codes().zero_point; })
      .def_property_readonly("has_values", [](Laid own) { return own.image.has_value(); })
      .def("image", [](Laid own) { return py::bytes(own.image.value()); })
      .def("array", &LaidOutTensor::array)
      .def("image_of", &LaidOutTensor::image_of);
  py::class_<BenchCase>(module, "BenchCase")
      .def_property_readonly("subject", &BenchCase::subject)
      .def_property_readonly("outputs", &BenchCase::outputs)
      .def("describe", &BenchCase::label)
      .def("nodes", &BenchCase::nodes)
      .def("tensor", &BenchCase::tensor)
      .def("attributes", &BenchCase::attributes)
      .def("set_up", &BenchCase::set_up)
      .def("expected", &BenchCase::expected)
      .def("check", &BenchCase::check)
      .def("skip", &BenchCase::skip)
      .def("fail", &BenchCase::fail);
  py::class_<BenchRun, std::shared_ptr<BenchRun>>(module, "Bench")
      .def(py::init(&open_bench))
      .def("draw",
           [](const std::shared_ptr<BenchRun>& run) {
             const std::shared_ptr<const DrawnCase> drawn = run->draw();
             return drawn ? std::optional(BenchCase(run, drawn)) : std::nullopt;
           })
      .def("finish", [](BenchRun& run, const std::string& cause) {
        const BenchRun::Ending ending = run.finish(cause);
        return std::pair(ending.outcome.folder, ending.text);
      });
}

const bool registered = bindings().add({{"bench", bind_bench}});

}  // namespace
}  // namespace opsweep
