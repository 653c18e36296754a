#pragma once

#include <cstdint>
#include <span>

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

}  // namespace opsweep
