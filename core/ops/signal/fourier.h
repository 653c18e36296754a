#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The transform that a DFT or an STFT applies to each of its lanes or frames.
struct Fourier {
  int64_t length = 1;
  bool inverse = false;
  /// The spectrum, which is the input of an inverse, holds only the bins up to length / 2.
  bool onesided = false;

  int64_t bins() const { return onesided ? length / 2 + 1 : length; }
  int64_t results() const { return inverse ? length : bins(); }
  /// The size of the output's last axis: 1 for real numbers, and 2 for complex ones.
  int64_t result_parts() const { return inverse && onesided ? 1 : 2; }
};

size_t dft_axis(const NodeView& node);
Fourier dft_of(const NodeView& node);

struct Framing {
  Fourier fourier;
  int64_t step = 1;
  int64_t frames = 1;
};

/// An STFT's signal may lack its last axis, as PyTorch exports a real one.
bool is_complex_signal(const NodeView& node);
Framing stft_of(const NodeView& node);

}  // namespace opsweep
