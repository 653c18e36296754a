#pragma once

#include "reference_ops/rows.h"

namespace opsweep {

/// What Eigen computes for float/estimates.h, compiled for one instruction set.
struct Algebra {
  /// So many terms are summed apart, and then added to their total. That keeps the error of a long
  /// sum small. From 128 up, Eigen would cut the run of a single row into many.
  static constexpr int64_t run_terms = 112;

  void (*add_products)(const Rows<double>& a, const Rows<double>& b, double* totals);
  void (*write_norms)(const Rows<double>& rows, double* norms);
};

extern const Algebra portable_algebra;
extern const Algebra avx2_algebra;
extern const Algebra avx512_algebra;

}  // namespace opsweep
