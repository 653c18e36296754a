#include <algorithm>

#include "core/formats/onnx_writer.h"
#include "core/formats/standard_graph.h"
#include "core/formats/tflite/writer.h"
#include "devices/protocol/endpoint.h"
#include "reference_ops/fixed/kernel.h"

namespace opsweep {
namespace {

class OutsideDevice : public Device {
 public:
  OutsideDevice(std::unique_ptr<Endpoint> endpoint, const Settings& settings, const Target& target)
      : endpoint_(std::move(endpoint)),
        target_(target),
        identity_(endpoint_->open({settings, target.backend})) {
    if (!identity_.model_format.empty() && identity_.model_format != "onnx" &&
        identity_.model_format != "tflite") {
      throw InputError("the device asks for models as '{}', not onnx or tflite",
                       identity_.model_format);
    }
    // A misspelt profile would otherwise turn exact comparisons into loose ones, unnoticed.
    if (!identity_.arithmetic.empty() &&
        fixed_kernels().find(identity_.arithmetic + "/*") == nullptr) {
      throw InputError("the device declares the unknown arithmetic profile '{}'",
                       identity_.arithmetic);
    }
  }

  Outcome run(const Case& test) override { return send(test, false); }
  std::optional<Outcome> place(const Case& test) override { return send(test, true); }
  std::string arithmetic() const override { return identity_.arithmetic; }
  std::vector<std::string> takes() const override { return identity_.takes; }
  std::optional<int> max_copies() const override { return identity_.max_copies; }
  std::string description() const override { return identity_.description; }
  void reset() override { endpoint_->reset(); }
  void close() override { endpoint_->close(); }

 private:
  Outcome send(const Case& test, bool placement_only) {
    const Node& subject = test.graph.nodes.at(test.subject);
    const Row* row = target_.row_for(test.subject_view());
    SentCase sent{.id = test.id,
                  .op = row != nullptr ? row->name : subject.op,
                  .options = {test.options.begin(), test.options.end()},
                  .placement_only = placement_only};
    for (size_t i = 0; i < test.inputs.size(); ++i) {
      sent.inputs.emplace_back(test.graph.inputs[i], test.inputs[i]);
    }
    return identity_.model_format == "tflite" ? send_tflite(test, sent) : send_onnx(test, sent);
  }

  Outcome send_tflite(const Case& test, SentCase& sent) {
    TfliteModel model = write_tflite(test.graph);
    if (model.bytes.empty()) {
      return Outcome::skip(model.objection);
    }
    sent.model = std::move(model.bytes);
    sent.nodes = {model.results.at(test.subject)};
    return endpoint_->run(sent);
  }

  Outcome send_onnx(const Case& test, SentCase& sent) {
    const Node& subject = test.graph.nodes.at(test.subject);
    const Graph standard = to_standard_graph(test.graph);
    for (const Node& node : standard.nodes) {
      // The model holds the function of a user's own operator, so no device need know its domain.
      if (const Operator& op = find_operator(node.op);
          !op.domain.empty() && !op.function &&
          std::ranges::count(identity_.domains, op.domain) == 0) {
        return Outcome::skip(fmt::format("{} is not a standard ONNX operator", node.op));
      }
      if (node.name == subject.name || node.name.starts_with(subject.name + "/")) {
        sent.nodes.push_back(node.name);
      }
    }
    for (const auto& [name, value] : standard.values) {
      if (value.constant && !value.data && !standard.consumers(name).empty()) {
        sent.constants.push_back(name);
      }
    }
    sent.model = write_onnx(test.graph);
    return endpoint_->run(sent);
  }

  std::unique_ptr<Endpoint> endpoint_;
  const Target& target_;
  Identity identity_;
};

}  // namespace

std::unique_ptr<Device> outside_device(std::unique_ptr<Endpoint> endpoint, const Settings& settings,
                                       const Target& target) {
  return std::make_unique<OutsideDevice>(std::move(endpoint), settings, target);
}

}  // namespace opsweep
