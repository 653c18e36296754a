#include "conformance/cases/builders/attributes.h"
#include "conformance/cases/builders/fills.h"
#include "conformance/cases/builders/parameters.h"

namespace opsweep {
namespace {

Knobs loss_knobs(const Operator& op) {
  return attribute_knobs(op) +
         Knobs{Knob::extent("batch", 2, {1, 5, 33}),
               Knob::extent("classes", 3, {1, 2, 10, 129, 1000}),
               Knob::number("spatial_axes", 0, 0, 4, {1, 2, 3}),
               Knob::extent("width", 4, {1, 7, 33}),
               Knob::choice("weights", {"none", "constant", "input"}),
               Knob::choice("ignore_index", {"none", "first_class", "negative", "beyond"}),
               index_type_knob()};
}

std::optional<int64_t> read_ignored_label(Draft& draft, int64_t classes) {
  const std::string& choice = draft.choice("ignore_index");
  if (choice == "none") {
    return std::nullopt;
  }
  // Some sample must count, or a mean divides by zero.
  Draft::require(choice != "first_class" || classes > 1);
  const std::map<std::string, int64_t> labels{
      {"first_class", 0}, {"negative", -100}, {"beyond", classes + 2}};
  return labels.at(choice);
}

/// The first label is the last class. The second is the ignored one, or else the first class.
std::string add_labels(Draft& draft, const Shape& shape, int64_t classes,
                       std::optional<int64_t> ignored) {
  const TensorType type{read_index_type(draft), shape};
  Draft::require(classes + 2 <= highest_of(type.dtype));
  const std::vector<int64_t> leading{classes - 1, ignored.value_or(0)};
  if (type.elements() == std::ssize(leading)) {
    return draft.known_input(Tensor::of_integers(type.dtype, shape, leading));
  }
  return draft.generated(type, false, elementwise_fill([=](int64_t i, Random& random) {
                           if (i < std::ssize(leading)) {
                             return leading[i];
                           }
                           return ignored && random.chance(0.25) ? *ignored
                                                                 : random.integer(0, classes - 1);
                         }));
}

void add_loss(Draft& draft, size_t outputs) {
  const int64_t classes = draft.number("classes");
  Shape labels(1 + draft.number("spatial_axes"), 2);
  labels.front() = draft.number("batch");
  if (labels.size() > 1) {
    labels.back() = draft.number("width");
  }
  Shape scores = labels;
  scores.insert(scores.begin() + 1, classes);
  Attributes attributes = read_attributes(draft);
  const std::optional<int64_t> ignored = read_ignored_label(draft, classes);
  if (ignored) {
    attributes["ignore_index"] = *ignored;
  }
  std::vector<std::string> inputs{draft.input(scores), add_labels(draft, labels, classes, ignored)};
  if (const std::string& weights = draft.choice("weights"); weights != "none") {
    inputs.push_back(weights == "constant" ? draft.constant({classes}) : draft.input({classes}));
  }
  draft.subject(inputs, attributes, outputs);
}

const bool registered = builders().add({
    {"loss", {loss_knobs, [](Draft& draft) { add_loss(draft, 1); }}},
    {"cross_entropy",
     {[](auto& op) { return loss_knobs(op) + Knobs{Knob::flag("log_prob")}; },
      [](Draft& draft) { add_loss(draft, draft.flag("log_prob") ? 2 : 1); }}},
});

}  // namespace
}  // namespace opsweep
