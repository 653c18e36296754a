#include "conformance/builders/shapes.h"

namespace opsweep {
namespace {

Knobs product_knobs(bool constant_b) {
  return {Knob::extent("m", 3, {1, 9, 65}), Knob::extent("k", 5, {1, 16, 33, 131, 1030}),
          Knob::extent("n", 4, {1, 17, 33, 65}), Knob::flag("constant_b", constant_b)};
}

std::string second_operand(Draft& draft, const Shape& shape) {
  return draft.flag("constant_b") ? draft.constant(shape) : draft.input(shape);
}

Knobs gemm_knobs(const Operator& /*op*/) {
  return product_knobs(true) +
         Knobs{Knob::flag("transA"),
               Knob::flag("transB"),
               Knob::choice("alpha", {"1", "0.5", "-1.3"}),
               Knob::choice("beta", {"1", "2", "0", "-0.7"}),
               Knob::choice("c", {"vector", "none", "scalar", "row", "column", "matrix"}),
               Knob::flag("constant_c", true),
               Knob::choice("next", {"none", "Transpose"})};
}

void build_gemm(Draft& draft) {
  const int64_t m = draft.number("m");
  const int64_t k = draft.number("k");
  const int64_t n = draft.number("n");
  std::vector<std::string> inputs{
      draft.input(draft.flag("transA") ? Shape{k, m} : Shape{m, k}),
      second_operand(draft, draft.flag("transB") ? Shape{n, k} : Shape{k, n})};
  Attributes attributes{{"transA", draft.number("transA")}, {"transB", draft.number("transB")}};
  const bool scalable = is_float(draft.real_dtype());
  if (scalable) {
    attributes["alpha"] = std::stof(draft.choice("alpha"));
  }
  if (const std::string& c = draft.choice("c"); c != "none") {
    const std::map<std::string, Shape> shapes{
        {"vector", {n}}, {"scalar", {}}, {"row", {1, n}}, {"column", {m, 1}}, {"matrix", {m, n}}};
    inputs.push_back(draft.flag("constant_c") ? draft.constant(shapes.at(c))
                                              : draft.input(shapes.at(c)));
    if (scalable) {
      attributes["beta"] = std::stof(draft.choice("beta"));
    }
    if (draft.has_attribute("broadcast")) {
      attributes["broadcast"] = c == "matrix" ? 0 : 1;
    }
  }
  const std::string result = draft.subject(inputs, without_defaults(draft, attributes));
  if (const std::string& next = draft.choice("next"); next != "none") {
    draft.neighbour(next, {result});
  }
}

Knobs matmul_knobs(const Operator& /*op*/) {
  return product_knobs(false) + Knobs{Knob::number("batch_axes", 2, 0, 4, {0, 1, 3}),
                                      Knob::extent("d0", 2, {1, 3}),
                                      Knob::extent("d1", 3, {1, 2}),
                                      Knob::extent("d2", 2, {1}),
                                      Knob::extent("d3", 2, {1}),
                                      Knob::number("broadcast_a", 0, 0, 15, {1, 2, 3, 7}),
                                      Knob::number("broadcast_b", 0, 0, 15, {1, 2, 3, 5, 7}),
                                      Knob::number("lower_rank_a", 0, 0, 5, {1, 2, 3}),
                                      Knob::number("lower_rank_b", 0, 0, 5, {1, 2, 3})};
}

/// Dropping one more axis than the batch has leaves a vector of the terms.
Shape matmul_operand(Draft& draft, const Shape& batch, const std::string& letter,
                     const Shape& matrix) {
  Shape shape = masked(batch, draft.at_most("broadcast_" + letter, (1 << batch.size()) - 1));
  const int64_t dropped = draft.at_most("lower_rank_" + letter, std::ssize(batch) + 1);
  if (dropped > std::ssize(batch)) {
    return {draft.number("k")};
  }
  shape.erase(shape.begin(), shape.begin() + dropped);
  shape.insert(shape.end(), matrix.begin(), matrix.end());
  return shape;
}

void build_matmul(Draft& draft) {
  Shape batch(draft.number("batch_axes"));
  for (size_t axis = 0; axis < batch.size(); ++axis) {
    batch[axis] = draft.number(dimension_knob(axis));
  }
  const int64_t k = draft.number("k");
  const std::string a = draft.input(matmul_operand(draft, batch, "a", {draft.number("m"), k}));
  draft.subject(
      {a, second_operand(draft, matmul_operand(draft, batch, "b", {k, draft.number("n")}))});
}

const bool registered = builders().add({
    {"gemm", {gemm_knobs, build_gemm}},
    {"matmul", {matmul_knobs, build_matmul}},
});

}  // namespace
}  // namespace opsweep
