#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace opsweep {

using Signal = std::vector<std::complex<double>>;

/// The forward transform of any length in binary64, with the same bits on every machine. A power of
/// two goes by halves, and another length as Bluestein's convolution with a chirp.
class Fft {
 public:
  explicit Fft(int64_t length);

  /// The power of two at which a length is transformed.
  static int64_t working_length(int64_t length);

  void apply(Signal& values) const;

 private:
  void by_halves(Signal& values) const;

  size_t working_length_;
  Signal roots_;
  /// Both are empty for a power of two.
  Signal chirp_;
  Signal chirp_spectrum_;
};

}  // namespace opsweep
