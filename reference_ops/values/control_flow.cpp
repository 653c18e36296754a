#include "core/ops/control_flow.h"

#include <algorithm>

#include "core/values.h"
#include "reference_ops/values/pieces.h"

namespace opsweep {
namespace {

/// A Loop whose trip count is at most this runs to its end.
constexpr int64_t most_counted_trips = 10'000'000;
/// Any other is taken for a runaway after this many trips, or once it has grown by this much.
constexpr int64_t most_open_trips = 100'000;
constexpr int64_t most_gathered_bytes = int64_t{1} << 30;
constexpr int64_t most_gathered_items = 10'000;

/// A node's body, ready to be run any number of times.
class Body {
 public:
  Body(const NodeView& node, std::string_view name, size_t inputs, size_t least_outputs,
       const NodeStep& step)
      : graph_(body_of(node, name, inputs, least_outputs)), step_(step) {}

  size_t output_count() const { return graph_.outputs.size(); }

  std::vector<Value> run(std::vector<Value> inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      inputs[i].constant = false;
      graph_.values[graph_.inputs[i]] = std::move(inputs[i]);
    }
    evaluate_graph(graph_, step_);
    std::vector<Value> outputs;
    for (const std::string& name : graph_.outputs) {
      outputs.push_back(graph_.value(name));
    }
    return outputs;
  }

 private:
  Graph graph_;
  const NodeStep& step_;
};

const Tensor& tensor_from_body(const NodeView& node, const Value& value) {
  node.require(value.type.is_tensor() && value.data, "its body must give a tensor, not {}",
               value.type.is_optional ? "an optional" : "a sequence");
  return *value.data;
}

/// Output `i` of a node whose body never ran, so that only its shape function can tell its type.
TensorType inferred_output(const NodeView& node, size_t i) { return node.op().infer(node).at(i); }

std::vector<Value> run_if(const NodeView& node, const NodeStep& step) {
  const bool taken = control_value(node, node.data(0), "condition") != 0;
  return Body(node, taken ? "then_branch" : "else_branch", 0, 1, step).run({});
}

/// What a Loop holds between its trips.
struct LoopState {
  std::vector<Value> carried;
  std::vector<std::vector<Tensor>> scanned;
  int64_t scanned_bytes = 0;

  int64_t bytes() const {
    int64_t total = scanned_bytes;
    for (const Value& value : carried) {
      total += value.data ? value.type.bytes() : 0;
      for (size_t i = 0; value.items && i < value.items->size(); ++i) {
        total += std::ssize((*value.items)[i].bytes());
      }
    }
    return total;
  }

  int64_t items() const {
    int64_t total = 0;
    for (const Value& value : carried) {
      total += value.type.sequence_length.value_or(0);
    }
    return total;
  }

  /// Takes a trip's results, the first of which is the condition.
  void take(const NodeView& node, std::vector<Value> results) {
    for (size_t i = 0; i < carried.size(); ++i) {
      if (!are_of_one_kind(carried[i].type, results[1 + i].type)) {
        node.require(false, "its body turns {} into {}", to_string(carried[i].type),
                     to_string(results[1 + i].type));
      }
      carried[i] = std::move(results[1 + i]);
    }
    for (size_t i = 0; i < scanned.size(); ++i) {
      scanned[i].push_back(tensor_from_body(node, results[1 + carried.size() + i]));
      scanned_bytes += scanned[i].back().type().bytes();
    }
  }
};

void refuse_runaway(const NodeView& node, int64_t trips, const LoopState& now,
                    const LoopState& start) {
  node.require(
      trips < most_open_trips,
      "has not ended after {} trips, the limit for a loop with no trip count of at most {}",
      most_open_trips, most_counted_trips);
  node.require(now.bytes() - start.bytes() <= most_gathered_bytes &&
                   now.items() - start.items() <= most_gathered_items,
               "has not ended after {} trips, and has gathered more than {} MiB or {} tensors of a "
               "sequence, the limit for a loop with no trip count of at most {}",
               trips, most_gathered_bytes >> 20, most_gathered_items, most_counted_trips);
}

std::vector<Value> run_loop(const NodeView& node, const NodeStep& step) {
  const size_t carried = carried_count(node);
  Body body(node, "body", 2 + carried, 1 + carried, step);
  const int64_t count =
      node.has_input(0) ? control_value(node, node.data(0), "trip count") : INT64_MAX;
  const bool is_open = count > most_counted_trips;
  // Without this input, the standard has the body's condition ignored.
  const bool has_condition = node.has_input(1);
  node.require(has_condition || !is_open,
               "needs a condition, or a trip count of at most {}, to end", most_counted_trips);

  LoopState start{.scanned = std::vector<std::vector<Tensor>>(body.output_count() - 1 - carried)};
  for (size_t i = 0; i < carried; ++i) {
    start.carried.push_back(node.input_value(2 + i));
  }
  LoopState state = start;
  Tensor going = has_condition ? node.data(1) : Tensor::of_integers(DType::boolean, {}, {1});
  for (int64_t trip = 0;
       trip < count && (!has_condition || control_value(node, going, "condition") != 0); ++trip) {
    if (is_open) {
      refuse_runaway(node, trip, state, start);
    }
    std::vector<Value> inputs{tensor_value(Tensor::of_integers(DType::int64, {}, {trip})),
                              tensor_value(going)};
    for (size_t i = 0; i < carried; ++i) {
      // A body may take an optional and give what it holds.
      inputs.push_back(state.carried[i]);
      inputs.back().type.is_optional |= start.carried[i].type.is_optional;
    }
    std::vector<Value> results = body.run(std::move(inputs));
    going = tensor_from_body(node, results[0]);
    node.require(going.dtype() == DType::boolean, "its body's condition is {}, not bool",
                 name_of(going.dtype()));
    state.take(node, std::move(results));
  }

  std::vector<Value> outputs = std::move(state.carried);
  for (std::vector<Tensor>& rows : state.scanned) {
    if (rows.empty()) {
      TensorType type = inferred_output(node, outputs.size());
      type.shape.at(0) = 0;
      outputs.push_back(tensor_value(Tensor(type)));
    } else {
      outputs.push_back(tensor_value(Pieces(node, step).stack(std::move(rows), 0)));
    }
  }
  return outputs;
}

class Scanner {
 public:
  Scanner(const NodeView& node, const NodeStep& step)
      : node_(node),
        layout_(scan_layout_of(node)),
        body_(node, "body", node.input_count() - layout_.first_state, layout_.states(), step),
        pieces_(node, step) {}

  std::vector<Value> run() {
    std::vector<Tensor> inputs;
    for (size_t i = layout_.first_state; i < node_.input_count(); ++i) {
      inputs.push_back(node_.data(i));
    }
    std::vector<Value> outputs;
    for (Tensor& result : layout_.batched ? scan_batch(inputs) : scan(inputs, layout_.steps)) {
      outputs.push_back(tensor_value(std::move(result)));
    }
    return outputs;
  }

 private:
  std::vector<Tensor> scan_batch(const std::vector<Tensor>& inputs) {
    const int64_t batch = node_.shape(1)[0];
    node_.require(!node_.has_input(0) ||
                      (node_.input(0).dtype == DType::int64 && node_.shape(0) == Shape{batch}),
                  "needs an int64 sequence length for each of {} samples", batch);
    std::vector<std::vector<Tensor>> samples(body_.output_count());
    for (int64_t sample = 0; sample < batch; ++sample) {
      const int64_t length = node_.has_input(0) ? node_.data(0).integer(sample) : layout_.steps;
      node_.require(0 <= length && length <= layout_.steps, "a sequence length is {}, not 0 to {}",
                    length, layout_.steps);
      std::vector<Tensor> own;
      own.reserve(inputs.size());
      for (const Tensor& input : inputs) {
        own.push_back(pieces_.at(input, 0, sample));
      }
      const std::vector<Tensor> results = scan(own, length);
      for (size_t i = 0; i < results.size(); ++i) {
        samples[i].push_back(results[i]);
      }
    }
    std::vector<Tensor> outputs;
    outputs.reserve(samples.size());
    for (size_t i = 0; i < samples.size(); ++i) {
      outputs.push_back(batch == 0 ? Tensor(inferred_output(node_, i))
                                   : pieces_.stack(std::move(samples[i]), 0));
    }
    return outputs;
  }

  /// Scans the first `length` steps of one sample.
  std::vector<Tensor> scan(const std::vector<Tensor>& inputs, int64_t length) {
    const size_t states = layout_.states();
    std::vector<Tensor> outputs(inputs.begin(), inputs.begin() + states);
    std::vector<std::vector<Tensor>> rows(body_.output_count() - states);
    for (int64_t step = 0; step < length; ++step) {
      std::vector<Value> given;
      std::ranges::transform(outputs, std::back_inserter(given), tensor_value);
      for (size_t i = 0; i < layout_.scanned.size(); ++i) {
        const auto [axis, reversed] = layout_.scanned[i];
        given.push_back(tensor_value(
            pieces_.at(inputs[states + i], axis, reversed ? length - 1 - step : step)));
      }
      const std::vector<Value> results = body_.run(std::move(given));
      for (size_t i = 0; i < states; ++i) {
        const Tensor& next = tensor_from_body(node_, results[i]);
        node_.require(next.type() == outputs[i].type(), "state {} changes its type or shape", i);
        outputs[i] = next;
      }
      for (size_t i = 0; i < rows.size(); ++i) {
        rows[i].push_back(tensor_from_body(node_, results[states + i]));
      }
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      outputs.push_back(scan_output(i, std::move(rows[i])));
    }
    return outputs;
  }

  /// The steps past a sample's length, whose values the standard leaves open, are zeros.
  Tensor scan_output(size_t i, std::vector<Tensor> rows) const {
    if (rows.empty()) {
      TensorType type = inferred_output(node_, layout_.states() + i);
      type.shape.erase(type.shape.begin(), type.shape.begin() + (layout_.batched ? 1 : 0));
      return Tensor(type);
    }
    const auto [axis, reversed] = scan_output_axis(node_, i, rows[0].shape().size());
    if (reversed) {
      std::ranges::reverse(rows);
    }
    rows.resize(layout_.steps, Tensor(rows[0].type()));
    return pieces_.stack(std::move(rows), axis);
  }

  const NodeView& node_;
  ScanLayout layout_;
  Body body_;
  Pieces pieces_;
};

std::vector<Value> run_sequence_map(const NodeView& node, const NodeStep& step) {
  Body body(node, "body", node.input_count(), 1, step);
  const int64_t length = mapped_length(node);
  std::vector<std::vector<Tensor>> sequences(body.output_count());
  for (int64_t position = 0; position < length; ++position) {
    std::vector<Value> inputs;
    for (size_t i = 0; i < node.input_count(); ++i) {
      const Value& input = node.input_value(i);
      inputs.push_back(input.items ? tensor_value((*input.items)[position]) : input);
    }
    const std::vector<Value> results = body.run(std::move(inputs));
    for (size_t i = 0; i < results.size(); ++i) {
      sequences[i].push_back(tensor_from_body(node, results[i]));
    }
  }
  std::vector<Value> outputs;
  for (size_t i = 0; i < sequences.size(); ++i) {
    const DType dtype = length == 0 ? inferred_output(node, i).dtype : sequences[i][0].dtype();
    outputs.push_back(sequence_value(dtype, std::move(sequences[i])));
  }
  return outputs;
}

const bool registered = value_kernels().add({
    {"If", run_if},
    {"Loop", run_loop},
    {"Scan", [](const NodeView& node, const NodeStep& step) { return Scanner(node, step).run(); }},
    {"SequenceMap", run_sequence_map},
});

}  // namespace
}  // namespace opsweep
