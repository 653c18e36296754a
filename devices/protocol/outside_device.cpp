#include <algorithm>

#include "core/formats/standard_graph.h"
#include "core/formats/tflite/writer.h"
#include "devices/protocol/endpoint.h"
#include "reference_ops/fixed/kernel.h"

namespace opsweep {
namespace {

/// A case as it is sent, but for its inputs.
struct Parcel {
  SentCase sent;
  /// For each of the sent `nodes`, the node of the case that it is a part of.
  std::map<std::string, std::string> wholes;
  /// Why the case cannot be said in the device's format.
  std::optional<std::string> objection;

  void ask_about(const std::string& part, const Node& whole) {
    sent.nodes.push_back(part);
    wholes[part] = whole.name;
  }
};

bool is_under_test(const Case& test, const Node& node) {
  return test.is_graph() || &node == &test.graph.nodes.at(test.subject);
}

void pack_tflite(const Case& test, TfliteUse use, Parcel& parcel) {
  if (test.sizing == Sizing::open) {
    parcel.objection = "a model with open sizes is exported only as ONNX";
    return;
  }
  TfliteModel model = write_tflite(test.graph, use);
  if (model.bytes.empty()) {
    parcel.objection = model.objection;
    return;
  }
  parcel.sent.model = std::move(model.bytes);
  for (size_t i = 0; i < test.graph.nodes.size(); ++i) {
    if (is_under_test(test, test.graph.nodes[i])) {
      parcel.ask_about(model.results.at(i), test.graph.nodes[i]);
    }
  }
}

/// The export names the parts of a node "NODE/...". A user's own names may have slashes too.
const Node* whole_of(std::string part, const std::map<std::string, const Node*>& nodes) {
  while (!nodes.contains(part)) {
    if (part.find('/') == std::string::npos) {
      return nullptr;
    }
    part.resize(part.rfind('/'));
  }
  return nodes.at(part);
}

void pack_onnx(const Case& test, const std::vector<std::string>& domains, Parcel& parcel) {
  std::map<std::string, const Node*> nodes;
  for (const Node& node : test.graph.nodes) {
    nodes[node.name] = &node;
  }
  const Graph standard = to_standard_graph(test.graph);
  for (const Node& node : standard.nodes) {
    // The model holds the function of a user's own operator, so no device need know its domain.
    if (const Operator& op = find_operator(node.op);
        !op.domain.empty() && !op.function && std::ranges::count(domains, op.domain) == 0) {
      parcel.objection = fmt::format("{} is not a standard ONNX operator", node.op);
      return;
    }
    if (const Node* whole = whole_of(node.name, nodes);
        whole != nullptr && is_under_test(test, *whole)) {
      parcel.ask_about(node.name, *whole);
    }
  }
  for (const auto& [name, value] : standard.values) {
    if (value.constant && !value.data && !standard.consumers(name).empty()) {
      parcel.sent.constants.push_back(name);
    }
  }
  parcel.sent.model = test.model();
}

/// A node fares as its worst part does.
std::map<std::string, Placement> placements_of_wholes(const Parcel& parcel,
                                                      const Outcome& outcome) {
  std::map<std::string, Placement> wholes;
  for (const auto& [part, placed] : outcome.node_placements) {
    if (const auto whole = parcel.wholes.find(part); whole != parcel.wholes.end()) {
      Placement& worst = wholes.try_emplace(whole->second, placed).first->second;
      if (worst == Placement::folded || standing(placed) > standing(worst)) {
        worst = placed;
      }
    }
  }
  return wholes;
}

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

  void load(const Case& first, int inferences) override {
    loaded_ = pack(first);
    loaded_->sent.inferences = inferences;
  }

  Outcome run(const Case& test) override {
    if (!loaded_) {
      Parcel parcel = pack(test);
      return send(parcel, test);
    }
    Outcome outcome = send(*loaded_, test);
    ++loaded_->sent.inference;
    return outcome;
  }

  void unload() override { loaded_.reset(); }

  std::optional<Outcome> place(const Case& test) override {
    Parcel parcel = pack(test);
    parcel.sent.placement_only = true;
    return send(parcel, test);
  }

  bool computes_values() const override { return identity_.computes_values; }
  std::string model_format() const override {
    return identity_.model_format.empty() ? "onnx" : identity_.model_format;
  }
  std::string arithmetic() const override { return identity_.arithmetic; }
  std::vector<std::string> takes() const override { return identity_.takes; }
  std::optional<int> max_copies() const override { return identity_.max_copies; }
  std::string description() const override { return identity_.description; }
  void reset() override { endpoint_->reset(); }
  void close() override { endpoint_->close(); }

 private:
  Parcel pack(const Case& test) const {
    const Row* row = target_.row_for(test.subject_view());
    Parcel parcel{{.id = test.id,
                   .op = row != nullptr ? row->name : test.subject_view().node().op,
                   .options = {test.options.begin(), test.options.end()}}};
    if (model_format() == "tflite") {
      pack_tflite(test, computes_values() ? TfliteUse::running : TfliteUse::compiling, parcel);
    } else {
      pack_onnx(test, identity_.domains, parcel);
    }
    return parcel;
  }

  Outcome send(Parcel& parcel, const Case& test) {
    if (parcel.objection) {
      return Outcome::skip(*parcel.objection);
    }
    parcel.sent.inputs.clear();
    for (size_t i = 0; i < test.inputs.size(); ++i) {
      parcel.sent.inputs.emplace_back(test.graph.inputs[i], test.inputs[i]);
    }
    Outcome outcome = endpoint_->run(parcel.sent);
    std::map<std::string, Placement> known = placements_of_wholes(parcel, outcome);
    if (known.empty() && !outcome.node_placements.empty() && test.is_graph()) {
      outcome.unreadable = true;
      outcome.message = fmt::format("node_placements names '{}', and none of the case's nodes",
                                    outcome.node_placements.begin()->first);
    }
    outcome.node_placements = std::move(known);
    return outcome;
  }

  std::unique_ptr<Endpoint> endpoint_;
  const Target& target_;
  Identity identity_;
  std::optional<Parcel> loaded_;
};

}  // namespace

std::unique_ptr<Device> outside_device(std::unique_ptr<Endpoint> endpoint, const Settings& settings,
                                       const Target& target) {
  return std::make_unique<OutsideDevice>(std::move(endpoint), settings, target);
}

}  // namespace opsweep
