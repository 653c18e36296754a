// If, Loop and Scan. Their bodies only move values or add them once, so a result that differs
// points at the control flow. A case's own inputs and outputs are always tensors.

#include "conformance/cases/builders/shapes.h"
#include "conformance/cases/builders/structures/body.h"
#include "core/values.h"

namespace opsweep {
namespace {

/// The elements that all the trips of a case may handle. Its cost counts only one trip's.
constexpr int64_t most_trip_elements = 1 << 22;

Knobs if_knobs(const Operator& /*op*/) {
  return shape_knobs(2) +
         Knobs{Knob::choice("condition",
                            {"drawn", "true", "false", "constant_true", "constant_false"}),
               Knob::choice("branches", {"copies", "arithmetic", "constants", "unlike_shapes",
                                         "nested", "sequences", "optionals"}),
               Knob::number("results", 1, 1, 8, {2, 3})};
}

std::string if_condition(Draft& draft) {
  const std::string& kind = draft.choice("condition");
  if (kind == "drawn") {
    return draft.input({}, DType::boolean);
  }
  const bool holds = kind == "true" || kind == "constant_true";
  return given_scalar(draft, DType::boolean, holds ? 1 : 0, kind == "true" || kind == "false");
}

/// Gives each branch one more output.
void add_branch_results(Draft& draft, const Shape& shape, BodyDraft& then, BodyDraft& otherwise) {
  const std::string& kind = draft.choice("branches");
  Shape other = shape;
  if (kind == "unlike_shapes") {
    Draft::require(draft.opset() >= 11 && !shape.empty());
    ++other[0];
  }
  const std::string a = kind == "constants" ? draft.constant(shape) : draft.input(shape);
  const std::string b = kind == "constants" ? draft.constant(other) : draft.input(other);
  if (kind == "arithmetic") {
    then.give(then.add("Add", {a, b}));
    otherwise.give(otherwise.add("Add", {b, b}));
  } else if (kind == "nested") {
    const std::string condition = draft.input({}, DType::boolean);
    const auto choosing = [&](const std::string& prefix, const std::string& chosen) {
      BodyDraft first(draft, prefix + "_then");
      BodyDraft second(draft, prefix + "_else");
      first.give_copy(chosen);
      second.give_copy(draft.input(shape));
      return Attributes{{"then_branch", first.finish()}, {"else_branch", second.finish()}};
    };
    then.give(then.add("If", {condition}, choosing("then", a)));
    otherwise.give(otherwise.add("If", {condition}, choosing("else", b)));
  } else if (kind == "sequences") {
    Draft::require(draft.opset() >= 13);
    then.give(then.add("SequenceConstruct", {a, b}));
    otherwise.give(otherwise.add("SequenceConstruct", {b, b, a}));
  } else if (kind == "optionals") {
    Draft::require(draft.opset() >= 16);
    then.give(then.add("Optional", {a}));
    otherwise.give(otherwise.add("Optional", {b}));
  } else {
    then.give_copy(a);
    otherwise.give_copy(b);
  }
}

/// Turns each result of the node under test that is not a tensor into tensors.
void show_results(Draft& draft) {
  const std::vector<std::string> results = draft.subject_view().node().outputs;
  for (const std::string& name : results) {
    if (const TensorType type = draft.graph().value(name).type; type.is_optional) {
      draft.neighbour("OptionalGetElement", {name});
    } else if (type.sequence_length) {
      show_sequence(draft, name);
    }
  }
}

void build_if(Draft& draft) {
  const Shape shape = read_shape(draft);
  const std::string condition = if_condition(draft);
  const int64_t results = draft.number("results");
  BodyDraft then(draft, "then");
  BodyDraft otherwise(draft, "else");
  for (int64_t i = 0; i < results; ++i) {
    add_branch_results(draft, shape, then, otherwise);
  }
  draft.subject({condition}, {{"then_branch", then.finish()}, {"else_branch", otherwise.finish()}},
                results);
  show_results(draft);
}

Knobs loop_knobs(const Operator& /*op*/) {
  return shape_knobs(2) +
         Knobs{Knob::choice("body", {"copies", "swaps", "sums", "grows", "appends", "optional"}),
               Knob::number("trips", 3, 0, 1024, {0, 1, 2, 17, 300}),
               Knob::choice("ends_by",
                            {"both", "count", "condition", "early_condition", "first_condition"}),
               Knob::flag("fed_limits"), Knob::number("scan_outputs", 0, 0, 2, {1, 2})};
}

/// What ends a loop after its trips.
struct LoopLimits {
  std::string count;
  std::string condition;
  /// If set, the body's condition is whether its trip comes before this one.
  std::string last_trip;
};

LoopLimits loop_limits(Draft& draft, const std::string& ends_by, int64_t trips, bool fed) {
  const bool body_decides = ends_by == "condition" || ends_by == "early_condition";
  LoopLimits limits;
  if (ends_by != "condition") {
    limits.count = given_scalar(draft, DType::int64, body_decides ? trips + 5 : trips, fed);
  }
  if (ends_by != "count") {
    const bool starts = ends_by != "first_condition" && (!body_decides || trips > 0);
    limits.condition = given_scalar(draft, DType::boolean, starts ? 1 : 0, fed);
  }
  if (body_decides) {
    limits.last_trip = fed_scalar(draft, DType::int64, trips - 1);
  }
  return limits;
}

/// Adds what the loop carries to its inputs and its body. Returns a tensor of the body that has the
/// same shape on every trip.
std::string add_carried(Draft& draft, const Shape& shape, BodyDraft& body,
                        std::vector<std::string>& inputs) {
  const std::string& kind = draft.choice("body");
  TensorType type{draft.real_dtype(), shape};
  const std::string first = draft.input(shape);
  if (kind == "copies") {
    inputs.push_back(first);
    body.give_copy(body.input("carried", type));
    return "carried";
  }
  if (kind == "optional") {
    Draft::require(draft.opset() >= 16);
    inputs.push_back(draft.neighbour("Optional", {first}));
    type.is_optional = true;
    body.give_copy(body.input("carried", type));
    return first;
  }
  std::string second = draft.input(shape);
  if (kind == "swaps") {
    inputs.insert(inputs.end(), {first, second});
    body.input("carried", type);
    body.give_copy(body.input("other", type));
    body.give_copy("carried");
    return "carried";
  }
  if (kind == "sums") {
    inputs.push_back(first);
    body.give(body.add("Add", {body.input("carried", type), second}));
    return "carried";
  }
  if (kind == "grows") {
    Draft::require(draft.opset() >= 11);
    inputs.push_back(first);
    type.sizes = Sizes::open;
    body.give(body.add("Concat", {second, body.input("carried", type)}, {{"axis", 0}}));
    return second;
  }
  inputs.push_back(draft.neighbour("SequenceConstruct", {first}));
  body.give(body.add("SequenceInsert", {body.input("carried", open_sequence_type(type)), second}));
  return second;
}

void build_loop(Draft& draft) {
  const Shape shape = read_shape(draft);
  const int64_t trips = draft.number("trips");
  const std::string& ends_by = draft.choice("ends_by");
  const bool fed = draft.flag("fed_limits");
  const int64_t scan_outputs = draft.number("scan_outputs");
  const bool counts_trips = departs_from_initial(draft) || draft.choice("body") != "copies";
  if (counts_trips) {
    draft.at_least("body", 1);
  }
  const int64_t growth = draft.choice("body") == "grows" ? trips / 2 + 1 : 1;
  Draft::require(element_count(shape) <= most_trip_elements / (trips + 1) / growth || trips <= 3);

  const LoopLimits limits = loop_limits(draft, ends_by, trips, fed);
  std::vector<std::string> inputs{limits.count, limits.condition};
  BodyDraft body(draft, "next");
  const std::string trip = body.input("trip", {DType::int64});
  const std::string going = body.input("going", {DType::boolean});
  if (limits.last_trip.empty()) {
    body.give_copy(going);
  } else {
    body.give(body.add("Less", {trip, limits.last_trip}));
  }
  const std::string steady = add_carried(draft, shape, body, inputs);
  if (counts_trips) {
    inputs.push_back(given_scalar(draft, DType::int64, -1, false));
    body.input("last", {DType::int64});
    body.give_copy(trip);
  }
  for (int64_t i = 0; i < scan_outputs; ++i) {
    body.give_copy(i == 0 ? steady : trip);
  }
  const size_t outputs = inputs.size() - 2 + scan_outputs;
  draft.subject(inputs, {{"body", body.finish()}}, outputs);
  show_results(draft);
}

Knobs scan_knobs(const Operator& /*op*/) {
  return shape_knobs(2, 1) + axis_knobs(0) +
         Knobs{Knob::choice("body", {"delays", "sums", "stateless"}),
               Knob::flag("second_input"),
               Knob::flag("reversed_input"),
               Knob::flag("reversed_output"),
               Knob::number("output_axis", 0, 0, largest_rank, {1, 2}),
               Knob::number("batch", 1, 1, 16, {2, 3}),
               Knob::choice("lengths", {"absent", "full", "shorter"})};
}

/// A list for a Scan's inputs or outputs whose last entry is `value`, unless that is the default.
void set_last_entry(Attributes& attributes, const char* name, size_t count, int64_t value) {
  if (value != 0 && count > 0) {
    std::vector<int64_t> list(count);
    list.back() = value;
    attributes[name] = list;
  }
}

/// The first input of a Scan of opset 8.
std::string scan_lengths(Draft& draft, int64_t batch, int64_t steps) {
  const std::string& kind = draft.choice("lengths");
  if (kind == "absent") {
    return "";
  }
  std::vector<int64_t> lengths(batch, steps);
  for (int64_t i = 0; i < batch && kind == "shorter"; ++i) {
    lengths[i] = std::max<int64_t>(steps - 1 - i, 1);
  }
  return draft.known_input(Tensor::of_list(lengths));
}

void build_scan(Draft& draft) {
  constexpr int64_t most_steps = 1024;
  const bool batched = draft.opset() < 9;
  const SpelledAxis axis = batched ? SpelledAxis{0, 0} : read_axis(draft, draft.number("rank"));
  const int64_t steps = draft.at_most(dimension_knob(axis.axis), most_steps);
  Shape whole = read_shape(draft);
  TensorType row{draft.real_dtype(), whole};
  row.shape.erase(row.shape.begin() + axis.axis);
  Shape state = row.shape;
  std::vector<std::string> inputs;
  if (batched) {
    const int64_t batch = draft.number("batch");
    whole.insert(whole.begin(), batch);
    state.insert(state.begin(), batch);
    inputs.push_back(scan_lengths(draft, batch, steps));
  }
  // The standard leaves the scan outputs past a sample's length open.
  const bool gives_rows = !batched || draft.choice("lengths") != "shorter";
  const std::string& kind = draft.choice("body");
  const size_t states = kind == "stateless" ? 0 : 1;
  const size_t scanned = gives_rows && draft.flag("second_input") ? 2 : 1;
  const size_t rows = gives_rows ? scanned : 0;
  Draft::require(states + rows > 0);

  BodyDraft body(draft, "next");
  if (states > 0) {
    inputs.push_back(draft.input(state));
    body.input("state", row);
  }
  for (size_t i = 0; i < scanned; ++i) {
    inputs.push_back(draft.input(whole));
    body.input(i == 0 ? "row" : "other", row);
  }
  if (kind == "sums") {
    body.give(body.add("Add", {"state", "row"}));
  } else if (kind == "delays") {
    body.give_copy("row");
  }
  for (size_t i = 0; i < rows; ++i) {
    const char* first = states > 0 ? "state" : "row";
    body.give_copy(i == 0 ? first : "other");
  }

  Attributes attributes{{"body", body.finish()},
                        {"num_scan_inputs", static_cast<int64_t>(scanned)}};
  set_last_entry(attributes, batched ? "directions" : "scan_input_directions", scanned,
                 draft.number("reversed_input"));
  if (!batched) {
    if (axis.attribute != 0) {
      attributes["scan_input_axes"] = std::vector<int64_t>(scanned, axis.attribute);
    }
    const int64_t rank = std::ssize(whole);
    const int64_t stacked = draft.at_most("output_axis", rank - 1);
    set_last_entry(attributes, "scan_output_axes", rows,
                   axis.attribute < 0 ? stacked - rank : stacked);
    set_last_entry(attributes, "scan_output_directions", rows, draft.number("reversed_output"));
  }
  draft.subject(inputs, attributes, states + rows);
}

const bool registered = builders().add({
    {"if", {if_knobs, build_if}},
    {"loop", {loop_knobs, build_loop}},
    {"scan", {scan_knobs, build_scan}},
});

}  // namespace
}  // namespace opsweep
