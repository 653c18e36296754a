#include <utility>

#include "conformance/cases/block_weights.h"
#include "conformance/cases/builders/products.h"
#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

Knobs size_knobs() {
  return {Knob::extent("m", 3, {1, 9, 65}), Knob::extent("k", 5, {1, 16, 33, 131, 1030}),
          Knob::extent("n", 4, {1, 17, 33, 65})};
}

std::string second_operand(Draft& draft, const Shape& shape) {
  return draft.flag("constant_b") ? draft.constant(shape) : draft.input(shape);
}

Knobs gemm_knobs(const Operator& /*op*/) {
  return size_knobs() +
         Knobs{Knob::flag("constant_b", true),
               Knob::flag("transA"),
               Knob::flag("transB"),
               Knob::real("alpha", {"1", "0.5", "-1.3"}),
               Knob::real("beta", {"1", "2", "0", "-0.7"}),
               Knob::choice("c", {"vector", "none", "scalar", "row", "column", "matrix"}),
               Knob::flag("constant_c", true),
               Knob::choice("next", {"none", "Transpose"})};
}

void build_gemm(Draft& draft) {
  make_room_for_blocks(draft);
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
  make_room_for_blocks(draft);
  const DraftProduct product = read_matmul(draft);
  draft.subject({draft.input(product.left), second_operand(draft, product.right)});
}

/// Ids spell an equation by its name.
const std::vector<std::pair<std::string, std::string>> equations{{"matmul", "ij,jk->ik"},
                                                                 {"implicit", "ij,jk"},
                                                                 {"batched", "bij,bjk->bik"},
                                                                 {"ellipsis", "...ij,...jk->...ik"},
                                                                 {"attention", "bij,bkj->bik"},
                                                                 {"outer", "i,j->ij"},
                                                                 {"inner", "j,j->"},
                                                                 {"hadamard", "ij,ij->ij"},
                                                                 {"transpose", "bij->jbi"},
                                                                 {"implicit_transpose", "ji"},
                                                                 {"row_sums", "ij->i"},
                                                                 {"diagonal", "bii->bi"},
                                                                 {"trace", "ii"},
                                                                 {"bilinear", "bi,ijk,bj->bk"},
                                                                 {"spaced", "i j, j k -> k i"}};

Knobs einsum_knobs(const Operator& /*op*/) {
  std::vector<std::string> names;
  names.reserve(equations.size());
  for (const auto& [name, equation] : equations) {
    names.push_back(name);
  }
  return {Knob::choice("equation", names, WordForm::labels),
          Knob::unlisted("sizes", WordForm::integers),
          Knob::extent("b", 2, {1, 3}),
          Knob::extent("i", 3, {1, 9}),
          Knob::extent("j", 5, {1, 33, 131}),
          Knob::extent("k", 4, {1, 17})};
}

/// `sizes` gives those of the labels, in the order in which they first come.
void build_own_einsum(Draft& draft, std::vector<std::string> terms) {
  const std::string output = std::move(terms.back());
  terms.pop_back();
  const Shape sizes = draft.own_list("sizes");
  std::string labels;
  std::vector<std::string> inputs;
  for (const std::string& term : terms) {
    Shape shape;
    for (const char label : term) {
      if (labels.find(label) == std::string::npos) {
        labels += label;
      }
      const size_t place = labels.find(label);
      shape.push_back(place < sizes.size() ? sizes[place] : 2 + static_cast<int64_t>(place));
    }
    inputs.push_back(draft.input(shape));
  }
  draft.subject(inputs, {{"equation", fmt::format("{}->{}", fmt::join(terms, ","), output)}});
}

void build_einsum(Draft& draft) {
  if (std::vector<std::string> terms = draft.own_items("equation"); !terms.empty()) {
    build_own_einsum(draft, std::move(terms));
    return;
  }
  const std::string& equation = equations.at(draft.number("equation")).second;
  std::vector<std::string> inputs;
  Shape shape;
  for (const char letter : equation.substr(0, equation.find('-')) + ',') {
    if (letter == ',') {
      inputs.push_back(draft.input(std::exchange(shape, {})));
    } else if (letter == '.') {
      shape = {draft.number("b"), 2};
    } else if (letter != ' ') {
      shape.push_back(draft.number({&letter, 1}));
    }
  }
  draft.subject(inputs, {{"equation", equation}});
}

/// The bound on a determinant grows with the matrix faster than its value, so sizes stay small.
Knobs det_knobs(const Operator& /*op*/) {
  return shape_knobs(1) + Knobs{Knob::number("size", 3, 1, 8, {1, 2, 4, 5})};
}

void build_det(Draft& draft) {
  Shape shape = read_shape(draft);
  shape.insert(shape.end(), 2, draft.number("size"));
  draft.subject({draft.input(shape)});
}

const bool registered = builders().add({
    {"gemm", {gemm_knobs, build_gemm, true}},
    {"matmul",
     {[](auto&) { return matmul_knobs() + Knobs{Knob::flag("constant_b")}; }, build_matmul, true}},
    {"einsum", {einsum_knobs, build_einsum}},
    {"det", {det_knobs, build_det}},
});

}  // namespace

Knobs matmul_knobs() {
  return size_knobs() + Knobs{Knob::number("batch_axes", 2, 0, 4, {0, 1, 3}),
                              Knob::extent("d0", 2, {1, 3}),
                              Knob::extent("d1", 3, {1, 2}),
                              Knob::extent("d2", 2, {1}),
                              Knob::extent("d3", 2, {1}),
                              Knob::number("broadcast_a", 0, 0, 15, {1, 2, 3, 7}),
                              Knob::number("broadcast_b", 0, 0, 15, {1, 2, 3, 5, 7}),
                              Knob::number("lower_rank_a", 0, 0, 5, {1, 2, 3}),
                              Knob::number("lower_rank_b", 0, 0, 5, {1, 2, 3})};
}

DraftProduct read_matmul(Draft& draft) {
  Shape batch(draft.number("batch_axes"));
  for (size_t axis = 0; axis < batch.size(); ++axis) {
    batch[axis] = draft.number(dimension_knob(axis));
  }
  const int64_t k = draft.number("k");
  return {matmul_operand(draft, batch, "a", {draft.number("m"), k}),
          matmul_operand(draft, batch, "b", {k, draft.number("n")})};
}

}  // namespace opsweep
