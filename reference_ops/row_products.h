#pragma once

#include <cstdint>
#include <span>
#include <vector>

// Every row of `a` with every row of `b`, at [row of a × b.count + row of b].

namespace opsweep {

/// Rows of equal length: one after another, or if interleaved, term by term.
template <class T>
struct Rows {
  const T* values;
  int64_t count;
  int64_t length;
  bool interleaved = false;

  int64_t offset(int64_t row, int64_t term) const {
    return interleaved ? term * count + row : row * length + term;
  }
  T at(int64_t row, int64_t term) const { return values[offset(row, term)]; }
  std::span<const T> all() const { return {values, static_cast<size_t>(count * length)}; }
};

/// Exact, for factors of up to 17 bits.
std::vector<int64_t> integer_products(const Rows<int32_t>& a, const Rows<int32_t>& b);

/// Binary64 sums in whatever order is fastest. Their bits depend on the processor, so only a result
/// that an error bound proves may leave the reference. A sum of only −0s is −0.
std::vector<double> estimated_products(const Rows<double>& a, const Rows<double>& b);

/// The most roundings that lie between a term and the estimate of a sum of this length.
int64_t estimate_depth(int64_t length);

}  // namespace opsweep
