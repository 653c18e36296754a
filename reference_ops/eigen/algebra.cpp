// Compiled once for each instruction set, with OPSWEEP_ALGEBRA as the name of what it defines.

#include "reference_ops/eigen/algebra.h"

#include <Eigen/Core>

namespace opsweep {
namespace {

template <int order>
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, order>;

void with_matrix(const Rows<double>& rows, const auto& use) {
  if (rows.interleaved) {
    use(Matrix<Eigen::ColMajor>::Map(rows.values, rows.count, rows.length));
  } else {
    use(Matrix<Eigen::RowMajor>::Map(rows.values, rows.count, rows.length));
  }
}

void add_products(const Rows<double>& a, const Rows<double>& b, double* totals) {
  auto sums = Matrix<Eigen::RowMajor>::Map(totals, a.count, b.count);
  with_matrix(a, [&](const auto& left) {
    with_matrix(b, [&](const auto& right) {
      for (int64_t first = 0; first < a.length; first += Algebra::run_terms) {
        const int64_t terms = std::min(Algebra::run_terms, a.length - first);
        sums.noalias() +=
            left.middleCols(first, terms) * right.middleCols(first, terms).transpose();
      }
    });
  });
}

void write_norms(const Rows<double>& rows, double* norms) {
  auto results = Eigen::VectorXd::Map(norms, rows.count);
  with_matrix(rows, [&](const auto& matrix) {
    if (!rows.interleaved) {
      results = matrix.rowwise().squaredNorm();
      return;
    }
    // In the order in which the terms lie.
    results.setZero();
    for (const auto& terms : matrix.colwise()) {
      results += terms.cwiseAbs2();
    }
  });
  results = results.cwiseSqrt();
}

}  // namespace

const Algebra OPSWEEP_ALGEBRA{add_products, write_norms};

}  // namespace opsweep
