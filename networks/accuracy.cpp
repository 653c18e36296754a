#include "networks/accuracy.h"

#include <algorithm>

#include "core/links.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// A part of a tensor has lost its range if its error is more than this share of its own size.
constexpr double ruinous_error = 0.5;
/// A whole tensor with a cosine of 0.99 and the right scale is off by 0.14.
constexpr double notable_error = 0.2;
/// Below this, a tensor is plainly damaged as a whole, and its parts are not looked into.
constexpr double passable_cosine = 0.8;
/// A Concat is to blame for an operand whose cosine falls by more than this in it.
constexpr double notable_fall = 0.05;

/// For each index along an axis.
std::vector<Similarity> similarities_along(size_t axis, const Tensor& expected,
                                           const Tensor& actual) {
  const AxisSplit split = split_around(expected.shape(), axis, axis + 1);
  std::vector<Similarity> slices(split.length);
  for (int64_t run = 0; run < split.outer * split.length; ++run) {
    slices[run % split.length] += similarity_in(expected, actual, run * split.inner, split.inner);
  }
  return slices;
}

bool is_ruined(const Similarity& part) {
  return part.expected_squares > 0 && part.relative_error() > ruinous_error;
}

/// The code of zero does not count.
bool is_mostly_saturated(const Tensor& input) {
  const std::optional<Quantisation>& codes = input.type().quantisation;
  int64_t count = 0;
  for (int64_t i = 0; codes && i < input.size(); ++i) {
    const int64_t code = input.integer(i);
    const bool is_at_end = code == lowest_of(input.dtype()) || code == highest_of(input.dtype());
    count += is_at_end && code != codes->zero_point ? 1 : 0;
  }
  constexpr double most = 0.9;
  return static_cast<double>(count) > most * static_cast<double>(input.size());
}

/// "1, 4 to 7"
std::string as_runs(const std::vector<int64_t>& indices) {
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + 1) {
      ++last;
    }
    runs.push_back(first == last ? std::to_string(indices[first])
                                 : fmt::format("{} to {}", indices[first], indices[last]));
  }
  return first_few(runs);
}

}  // namespace

AccuracyAudit::AccuracyAudit(Graph source, std::span<const Tensor> input,
                             const Executable& executable, const std::vector<NodePlan>& plans,
                             KnownResults* known)
    : executable_(executable), plans_(plans), float_outputs_(source.outputs) {
  for (size_t i = 0; i < input.size(); ++i) {
    if (is_mostly_saturated(input[i])) {
      warnings_.push_back(
          fmt::format("Nearly all of input '{}' is at one end of its codes, so its values may be "
                      "in another range than "
                      "the model's.",
                      source.inputs[i]));
    }
    if (!is_finite(input[i])) {
      warnings_.push_back(fmt::format("Input '{}' holds {}.", source.inputs[i],
                                      holds_nan(input[i]) ? "NaN" : "an infinity"));
    }
  }
  for (const std::string& name : float_outputs_) {
    if (const std::optional<Tensor>& constant = source.value(name).data) {
      floats_.emplace(name, *constant);
    }
  }
  const Links links(executable.graph());
  const TensorNames outputs(float_outputs_.begin(), float_outputs_.end());
  bool has_met_nan = std::ranges::any_of(input, holds_nan);
  const auto keep = [&](const std::string& name, const Tensor& values) {
    if (!has_met_nan && holds_nan(values)) {
      has_met_nan = true;
      warnings_.push_back(fmt::format("The float model itself gives NaN, first in '{}'.", name));
    }
    if (links.producer(name) != nullptr || outputs.contains(name)) {
      floats_.emplace(name, values);
    }
  };
  run_in_reals(std::move(source), input, keep, known);
}

void AccuracyAudit::observe(const Node& node, const std::string& name, const Tensor& actual) {
  Damage before;
  for (const std::string& input : node.reads()) {
    if (const auto own = damage_.find(input);
        own != damage_.end() && own->second.distance >= before.distance) {
      before = own->second;
    }
  }
  const NodeRole& role = executable_.role(node.name);
  // The host is exact, so what it loses it was handed. A clamp is part of the node before it.
  const bool is_to_blame = role.accelerated && !(is_clamp(node) && before.culprit);
  Damage& after = damage_[name] = {before.distance, is_to_blame ? role.origin : before.culprit};
  const auto expected = floats_.find(name);
  if (expected == floats_.end()) {
    return;
  }
  const std::optional<double> own = similarity_of(expected->second, actual).cosine();
  cosines_[name] = own;
  // Codes that a clamp reads are judged after it.
  const bool is_final =
      !role.origin || plans_[*role.origin].result == name || node.outputs.size() > 1;
  if (is_final && (own || !holds_nan(expected->second))) {
    after.distance = 1 - own.value_or(0);
  }
  if (node.op == "Concat" && actual.type().quantisation && own >= passable_cosine) {
    check_operands({executable_.graph(), node}, expected->second, dequantise(actual));
  }
}

void AccuracyAudit::check_operands(const NodeView& concat, const Tensor& expected,
                                   const Tensor& actual) {
  if (sizes_of_inputs(concat) != Sizes::exact) {
    return;
  }
  const std::vector<Similarity> slices = similarities_along(concat.axis(), expected, actual);
  auto slice = slices.begin();
  for (size_t i = 0; i < concat.input_count(); ++i) {
    Similarity operand;
    for (int64_t count = concat.shape(i)[concat.axis()]; count > 0; --count, ++slice) {
      operand += *slice;
    }
    // One that arrives damaged is not the Concat's doing.
    const auto arrived = damage_.find(concat.node().inputs[i]);
    const double distance = arrived == damage_.end() ? 0 : arrived->second.distance;
    if (is_ruined(operand) && distance < 1 - operand.cosine().value_or(0) - notable_fall) {
      warnings_.push_back(fmt::format(
          "Concat '{}' gives all its operands steps of {:.3g}, which are too coarse for operand {} "
          "('{}'): its cosine is {:.2f}. Put the Concat on the CPU, or in int16.",
          plans_[executable_.role(concat.node().name).origin.value()].name, concat.output().scale(),
          i, concat.node().inputs[i], operand.cosine().value_or(0)));
    }
  }
}

void AccuracyAudit::check_channels(const std::string& name, const Tensor& expected,
                                   const Tensor& actual) {
  constexpr int64_t fewest_values = 4;
  const Shape& shape = expected.shape();
  // Nothing says where an output has its channels.
  // A detector's may be batch, anchor, field, height and width.
  for (const size_t axis : {size_t{1}, shape.size() - 1, size_t{shape.size() > 4 ? 2U : 1U}}) {
    if (shape.size() < 2 || expected.size() < fewest_values * std::max<int64_t>(shape[axis], 1)) {
      continue;
    }
    const std::vector<Similarity> channels = similarities_along(axis, expected, actual);
    std::vector<int64_t> lost;
    for (int64_t c = 0; c < shape[axis]; ++c) {
      if (is_ruined(channels[c])) {
        lost.push_back(c);
      }
    }
    if (!lost.empty()) {
      warnings_.push_back(fmt::format(
          "In output '{}', {} of the {} channels on axis {} have lost their range, and are off by "
          "more than half their own size: {}.",
          name, lost.size(), shape[axis], axis, as_runs(lost)));
      return;
    }
  }
}

/// Here a channel is one value, and any may be near zero. So only the loss of most of them tells,
/// and not even that among probabilities.
void AccuracyAudit::check_vector(const std::string& name, const Tensor& expected,
                                 const Tensor& actual) {
  if (std::ranges::count(expected.shape(), expected.size()) == 0) {
    return;
  }
  int64_t vanished = 0;
  double total = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    vanished += expected.real(i) != 0 && actual.real(i) == 0 ? 1 : 0;
    total += std::abs(expected.real(i));
  }
  constexpr double slack_of_sum = 0.01;
  if (2 * vanished >= expected.size() && std::abs(total - 1) > slack_of_sum) {
    warnings_.push_back(
        fmt::format("In output '{}', {} of the {} values have lost their range, and have become 0.",
                    name, vanished, expected.size()));
  }
}

Similarity AccuracyAudit::judge_output(size_t position, const std::string& name,
                                       const Tensor& actual) {
  const Tensor& expected = floats_.at(float_outputs_.at(position));
  const Similarity similarity = similarity_of_outputs(expected, actual);
  const std::optional<double> own = similarity.cosine();
  if (expected.shape() != actual.shape()) {
    warnings_.push_back(fmt::format("Output '{}' has the shape {}, and the float model's has {}.",
                                    name, to_string(actual.shape()), to_string(expected.shape())));
  } else if (!own) {
    warnings_.push_back(fmt::format(
        "Output '{}' holds NaN or an infinity, here or in the float model, so it has no cosine.",
        name));
  } else if (similarity.expected_squares == 0) {
    warnings_.push_back(fmt::format(
        "Output '{}' has nothing but zeros in the float model, so its cosine says little.", name));
  } else if (*own >= usual_least_cosine && similarity.relative_error() > notable_error) {
    warnings_.push_back(fmt::format(
        "Output '{}' has a high cosine but the wrong scale: it is off by {:.0f}% of its size.",
        name, 100 * similarity.relative_error()));
  } else if (*own >= passable_cosine && !holds_labels(expected)) {
    check_channels(name, expected, actual);
    check_vector(name, expected, actual);
  }
  return similarity;
}

std::optional<double> AccuracyAudit::cosine(const std::string& tensor) const {
  const auto found = cosines_.find(tensor);
  return found == cosines_.end() ? std::nullopt : found->second;
}

/// A tensor's distance counts only as far as it lasts until an output. A mean that is near zero may
/// have any cosine, and do no harm.
std::vector<CosineLoss> AccuracyAudit::losses() const {
  constexpr size_t most = 5;
  constexpr double least_fall = 1e-4;
  const Graph& graph = executable_.graph();
  std::map<std::string, double> lasting;
  for (const std::string& name : graph.outputs) {
    lasting[name] = HUGE_VAL;
  }
  std::map<size_t, double> falls;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    for (const std::string& name : node->outputs) {
      if (!damage_.contains(name)) {
        continue;
      }
      const Damage& own = damage_.at(name);
      const double lasts = std::min(own.distance, lasting[name]);
      double inherited = 0;
      for (const std::string& input : node->reads()) {
        lasting[input] = std::max(lasting[input], lasts);
        inherited = std::max(inherited, damage_.contains(input) ? damage_.at(input).distance : 0);
      }
      if (own.culprit) {
        falls[*own.culprit] += std::max(lasts - inherited, 0.0);
      }
    }
  }
  std::vector<CosineLoss> losses;
  for (const auto& [node, fall] : falls) {
    if (fall >= least_fall) {
      losses.push_back({node, fall});
    }
  }
  std::ranges::stable_sort(losses, std::greater(), &CosineLoss::fall);
  losses.resize(std::min(losses.size(), most));
  return losses;
}

}  // namespace opsweep
