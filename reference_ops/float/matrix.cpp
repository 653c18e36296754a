#include "core/ops/matrix.h"

#include "reference_ops/float/summation.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// One matrix of each operand, and where its product goes.
struct Operands {
  const MatrixProduct& product;
  int64_t first_a;
  int64_t first_b;
  int64_t first_output;
  /// Gemm's C, if it counts.
  const Tensor* c;
  int64_t first_c;

  /// The strides of C along the product's rows and columns.
  std::vector<int64_t> c_strides() const {
    const Shape shape =
        padded_to_rank(c != nullptr ? c->shape() : Shape{}, 2 + product.batch.size());
    return broadcast_strides({shape.end() - 2, shape.end()}, {product.m, product.n});
  }
  StridedWalk c_walk() const { return {{product.m, product.n}, c_strides(), first_c}; }
};

double factor(const NodeView& node, std::string_view name) {
  return node.has(name) ? node.real(name) : 1;
}

void multiply_integers(const NodeView& node, const Operands& at, Tensor& output) {
  const MatrixProduct& p = at.product;
  const Tensor& a = node.data(0);
  const Tensor& b = node.data(1);
  const auto alpha = static_cast<uint64_t>(static_cast<int64_t>(factor(node, "alpha")));
  const auto beta = static_cast<uint64_t>(static_cast<int64_t>(factor(node, "beta")));
  StridedWalk c = at.c_walk();
  for (int64_t i = 0; i < p.m * p.n; ++i) {
    uint64_t sum = 0;  // unsigned, so that overflow wraps
    for (int64_t k = 0; k < p.k; ++k) {
      sum += static_cast<uint64_t>(a.integer(at.first_a + p.offset_a(i / p.n, k))) *
             static_cast<uint64_t>(b.integer(at.first_b + p.offset_b(k, i % p.n)));
    }
    sum = alpha * sum + (at.c != nullptr ? beta * at.c->integer(c.next()) : 0);
    output.set_integer(at.first_output + i, static_cast<int64_t>(sum));
  }
}

/// A's rows times `scale`, each filled up to `width` with beta.
std::vector<double> rows_of(const NodeView& node, const Operands& at, int64_t width, double scale) {
  const MatrixProduct& p = at.product;
  const Tensor& a = node.data(0);
  std::vector<double> rows(p.m * width, factor(node, "beta"));
  for (int64_t row = 0; row < p.m; ++row) {
    for (int64_t k = 0; k < p.k; ++k) {
      rows[row * width + k] = scale * a.real(at.first_a + p.offset_a(row, k));
    }
  }
  return rows;
}

/// B's columns in the order of its memory, so interleaved unless it is transposed.
std::vector<double> columns_of(const NodeView& node, const Operands& at, int64_t width) {
  const MatrixProduct& p = at.product;
  const Tensor& b = node.data(1);
  std::vector<double> columns(p.n * width);
  const int64_t lines = p.transposed_b ? p.n : 1;
  const int64_t length = p.transposed_b ? p.k : p.k * p.n;
  for (int64_t line = 0; line < lines; ++line) {
    const int64_t first = at.first_b + line * length;
    if (b.dtype() == DType::float32) {
      std::copy_n(b.data<float>() + first, length, columns.data() + line * width);
      continue;
    }
    for (int64_t i = 0; i < length; ++i) {
      columns[line * width + i] = b.real(first + i);
    }
  }
  return columns;
}

void multiply_floats(const NodeView& node, const Operands& at, Tensor& output) {
  // alpha·a is exact in binary64, and beta·c is one more term, so the whole is rounded once.
  const MatrixProduct& p = at.product;
  const int64_t width = p.k + (at.c != nullptr ? 1 : 0);
  const std::vector<double> rows = rows_of(node, at, width, factor(node, "alpha"));
  std::vector<double> columns = columns_of(node, at, width);
  const Rows<double> right{columns.data(), p.n, width, !p.transposed_b};
  const auto c_strides = at.c_strides();
  const int64_t rows_at_once = c_strides[0] == 0 ? p.m : 1;
  for (int64_t row = 0; row < p.m; row += rows_at_once) {
    for (int64_t column = 0; column < p.n && at.c != nullptr; ++column) {
      columns[right.offset(column, p.k)] =
          at.c->real(at.first_c + row * c_strides[0] + column * c_strides[1]);
    }
    write_reals(
        rounded_products(output.dtype(), {rows.data() + row * width, rows_at_once, width}, right),
        output, at.first_output + row * p.n);
  }
}

/// alpha scales the finished sum, and beta·c comes last.
void multiply_in_order(const NodeView& node, const Operands& at, const Summation& summation,
                       Tensor& output) {
  const MatrixProduct& p = at.product;
  const std::vector<double> rows = rows_of(node, at, p.k, 1);
  const std::vector<double> columns = columns_of(node, at, p.k);
  const std::vector<double> sums =
      summation.products({rows.data(), p.m, p.k}, {columns.data(), p.n, p.k, !p.transposed_b});
  const double alpha = factor(node, "alpha");
  const double beta = at.c != nullptr ? factor(node, "beta") : 1;
  StridedWalk c = at.c_walk();
  for (int64_t i = 0; i < p.m * p.n; ++i) {
    const double bias = at.c != nullptr ? at.c->real(c.next()) : 0;
    output.set_real(at.first_output + i,
                    summation.step(summation.step(-0.0, alpha, sums[i]), beta, bias));
  }
}

void multiply(const NodeView& node, const Summation& summation, Outputs out) {
  const MatrixProduct p = matrix_product_of(node);
  StridedWalk a = broadcast_walk(p.batch_a, p.batch);
  StridedWalk b = broadcast_walk(p.batch_b, p.batch);
  // From opset 29 a beta of 0 silences even a NaN.
  const bool adds_c = node.has_input(2) && (node.opset() < 29 || factor(node, "beta") != 0);
  const Tensor* c = adds_c ? &node.data(2) : nullptr;
  const Shape c_shape = padded_to_rank(adds_c ? c->shape() : Shape{}, p.batch.size() + 2);
  StridedWalk c_matrices = broadcast_walk({c_shape.begin(), c_shape.end() - 2}, p.batch);
  const int64_t c_size = element_count(c_shape, p.batch.size(), c_shape.size());
  for (int64_t i = 0; i < element_count(p.batch); ++i) {
    const Operands at{p, a.next() * p.m * p.k,      b.next() * p.k * p.n, i * p.m * p.n,
                      c, c_matrices.next() * c_size};
    if (summation.accumulator) {
      multiply_in_order(node, at, summation, out[0]);
    } else {
      (is_float(out[0].dtype()) ? multiply_floats : multiply_integers)(node, at, out[0]);
    }
  }
}

const bool matrix_sums_in_order = summing_kernels().add({{"Gemm", multiply}, {"MatMul", multiply}});

const bool registered = float_kernels().add({
    {"Gemm", correctly_summed(multiply, sum_tolerance)},
    {"MatMul", correctly_summed(multiply, sum_tolerance)},
});

}  // namespace
}  // namespace opsweep
