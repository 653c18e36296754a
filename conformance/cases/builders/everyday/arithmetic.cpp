#include "conformance/cases/builders/everyday/arithmetic.h"

#include <algorithm>
#include <limits>

#include "conformance/cases/builders/shapes.h"
#include "core/ops/binary.h"
#include "core/ops/matrix.h"
#include "core/ops/reduction.h"

namespace opsweep {
namespace {

void fit_operand(const Shape& shape, const Shape& full, const std::string& letter, Fit& fit) {
  fit.set("lower_rank_" + letter, std::ssize(full) - std::ssize(shape));
  fit.set("broadcast_" + letter, broadcast_mask(shape, full));
}

/// A network's constants are folded before it runs, so two of them never meet.
void fit_constant(bool a, bool b, Fit& fit) { fit.set("constant", b ? "b" : a ? "a" : "none"); }

void fit_binary(const NodeView& layer, Fit& fit) {
  fit_pair(layer, aligned_shape(layer, 0), aligned_shape(layer, 1), fit);
  fit.copy_attributes(layer);
}

void fit_variadic(const NodeView& layer, Fit& fit) {
  fit.set("inputs", static_cast<int64_t>(layer.input_count()));
  if (layer.input_count() > 1) {
    fit_binary(layer, fit);
  } else {
    fit.set_shape(layer.shape(0));
  }
}

void fit_pow(const NodeView& layer, Fit& fit) {
  if (layer.has_data(1) && layer.input(1).elements() == 1) {
    fit.set_shape(layer.shape(0));
    fit.set_real("exponent", layer.data(1).real(0));
  } else {
    fit.set("exponent", "tensor");
    fit_binary(layer, fit);
  }
}

void fit_prelu(const NodeView& layer, Fit& fit) {
  fit.set_shape(layer.shape(0));
  fit.set("slope", "broadcast");
  fit_operand(aligned_shape(layer, 1), layer.shape(0), "b", fit);
}

void fit_where(const NodeView& layer, Fit& fit) {
  const Shape& full = layer.output().shape;
  fit.set_shape(full);
  fit_operand(layer.shape(0), full, "condition", fit);
  fit_operand(layer.shape(1), full, "a", fit);
  fit_operand(layer.shape(2), full, "b", fit);
  fit_constant(layer.is_constant(1), layer.is_constant(2), fit);
}

void fit_clip(const NodeView& layer, Fit& fit) {
  fit.set_shape(layer.shape(0));
  const auto [low, high] = clip_bounds_of(layer);
  if (low == 0 && high == 6) {
    fit.set("bounds", "relu6");
  } else {
    fit.set("bounds", fmt::format("{}:{}", static_cast<float>(low), static_cast<float>(high)));
  }
}

void fit_cast(const NodeView& layer, Fit& fit) {
  fit.set_shape(layer.shape(0));
  fit.set("to", std::string(name_of(layer.output().dtype)));
}

void fit_product_sizes(const MatrixProduct& product, Fit& fit) {
  fit.set_spare("m", product.m);
  fit.set_telling("k", product.k);
  fit.set_spare("n", product.n);
}

void fit_gemm(const NodeView& layer, Fit& fit) {
  const MatrixProduct product = matrix_product_of(layer);
  fit_product_sizes(product, fit);
  fit.prefer("constant_b", layer.is_constant(1));
  fit.copy_attributes(layer);
  if (!layer.has_input(2)) {
    fit.set("c", "none");
  } else if (layer.rank(2) < 2) {
    fit.set("c", layer.rank(2) == 0 ? "scalar" : "vector");
  } else {
    fit.set("c", layer.shape(2)[0] == 1 ? "row" : layer.shape(2)[1] == 1 ? "column" : "matrix");
  }
}

void fit_einsum(const NodeView& layer, Fit& fit) {
  std::string equation = layer.text("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  Draft::require(arrow != std::string::npos);
  equation.replace(arrow, 2, ":");
  std::ranges::replace(equation, ',', ':');
  fit.set("equation", equation);
  const std::vector<std::string> terms = items_of(equation);
  std::set<char> seen;
  Shape sizes;
  for (size_t input = 0; input < layer.input_count(); ++input) {
    for (size_t axis = 0; axis < terms[input].size(); ++axis) {
      if (seen.insert(terms[input][axis]).second) {
        sizes.push_back(layer.shape(input)[axis]);
      }
    }
  }
  fit.set_list("sizes", sizes);
}

void fit_reduction(const NodeView& layer, Fit& fit) {
  const std::vector<size_t> axes = reduced_axes(layer);
  const Shape spelled = layer.list("axes", 1).value_or(Shape());
  fit.set_shape(layer.shape(0), axes.empty() ? std::nullopt : std::optional(axes.back()));
  fit.set("axes", spelled.empty() ? 0 : mask_from_first(axes));
  fit.prefer("negative_axis", !spelled.empty() && spelled[0] < 0);
  fit.copy_attributes(layer);
}

void fit_top_k(const NodeView& layer, Fit& fit) {
  fit_plainly(layer, fit);
  fit.set_spare("k", top_k_count(layer));
}

void fit_cumulative(const NodeView& layer, Fit& fit) {
  fit.set_shape(layer.shape(0), cumulative_axis(layer));
  fit.set_axis(layer.data(1).integer(0), layer.rank(0));
  fit.copy_attributes(layer);
}

void fit_group_norm(const NodeView& layer, Fit& fit) {
  Shape shape = layer.shape(0);
  shape[1] /= layer.integer("num_groups");
  fit.set_shape(shape);
  fit.set("groups", layer.integer("num_groups"));
  fit.copy_attributes(layer);
}

void fit_layer_norm(const NodeView& layer, Fit& fit) {
  fit_plainly(layer, fit);
  fit.set("bias", layer.has_input(2) ? 1 : 0);
}

void fit_recurrent(const NodeView& layer, Fit& fit) {
  fit.set_spare("steps", layer.shape(0)[0]);
  fit.set_spare("batch", layer.shape(0)[1]);
  fit.set_telling("input_size", layer.shape(0)[2]);
  fit.copy_attributes(layer);
  fit.set_telling("hidden_size", layer.shape(2)[2]);
  fit.set("lengths", layer.has_input(4) ? "full" : "none");
  fit.prefer("bias", layer.has_input(3));
  fit.prefer("initial_h", layer.has_input(5));
  fit.prefer("initial_c", layer.has_input(6));
}

const bool registered = phrasings().add({
    {"binary", {fit_binary}},
    {"mod", {fit_binary}},
    {"variadic", {fit_variadic}},
    {"pow", {fit_pow}},
    {"prelu", {fit_prelu}},
    {"where", {fit_where}},
    {"clip", {fit_clip}},
    {"cast", {fit_cast}},
    {"gemm", {fit_gemm}},
    {"matmul", {fit_matmul, {"MatMul"}}},
    {"matmul_of_codes", {fit_matmul, {"MatMul"}}},
    {"einsum", {fit_einsum}},
    {"reduction", {fit_reduction}},
    {"top_k", {fit_top_k}},
    {"cumulative", {fit_cumulative}},
    {"group_norm", {fit_group_norm}},
    {"layer_norm", {fit_layer_norm}},
    {"recurrent", {fit_recurrent}},
});

}  // namespace

void fit_pair(const NodeView& layer, const Shape& a, const Shape& b, Fit& fit) {
  const Shape full = broadcast(a, b).value();
  fit.set_shape(full);
  fit_operand(a, full, "a", fit);
  fit_operand(b, full, "b", fit);
  fit_constant(layer.is_constant(0), layer.is_constant(1), fit);
}

void fit_matmul(const NodeView& layer, Fit& fit) {
  const MatrixProduct product = matrix_product_of(layer);
  fit_product_sizes(product, fit);
  fit.prefer("constant_b", layer.is_constant(1));
  fit.prefer("constant_right", layer.is_constant(1));
  fit.set("batch_axes", std::ssize(product.batch));
  for (size_t axis = 0; axis < product.batch.size(); ++axis) {
    fit.set_spare(dimension_knob(axis), product.batch[axis]);
  }
  for (const size_t input : {0, 1}) {
    const std::string letter = input == 0 ? "a" : "b";
    const int64_t batch_axes = std::max<int64_t>(layer.rank(input) - 2, 0);
    const Shape batch(layer.shape(input).begin(), layer.shape(input).begin() + batch_axes);
    fit.set("broadcast_" + letter, broadcast_mask(batch, product.batch));
    fit.set("lower_rank_" + letter, std::ssize(product.batch) + 2 - layer.rank(input));
  }
}

std::pair<double, double> clip_bounds_of(const NodeView& layer) {
  constexpr double none = std::numeric_limits<double>::infinity();
  return {layer.has("min") ? layer.real("min") : layer.scalar_or(1, -none),
          layer.has("max") ? layer.real("max") : layer.scalar_or(2, none)};
}

}  // namespace opsweep
