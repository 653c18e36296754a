#include "conformance/cases/everyday/fit.h"
#include "core/ops/signal/fourier.h"

namespace opsweep {
namespace {

void fit_stft(const NodeView& layer, Fit& fit) {
  const auto [fourier, step, frames] = stft_of(layer);
  fit.set("batch", layer.shape(0)[0]);
  fit.set("frame_length", fourier.length);
  fit.set("frame_step", step);
  fit.set_spare("frames", frames);
  if (is_complex_signal(layer)) {
    fit.set("form", "complex");
  } else {
    fit.set("form", fourier.onesided ? "onesided" : "real");
  }
  if (layer.has_input(2)) {
    fit.set("frame_by", layer.has_input(3) ? "both" : "window");
  } else {
    fit.set("frame_by", "length");
  }
}

const bool registered = phrasings().add({{"stft", {fit_stft}}});

}  // namespace
}  // namespace opsweep
