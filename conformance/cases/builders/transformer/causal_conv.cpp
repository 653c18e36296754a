#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

Knobs causal_conv_knobs(const Operator& /*op*/) {
  return {Knob::extent("batch", 2, {1, 3}),
          Knob::extent("channels", 3, {1, 17, 65, 1536}),
          Knob::extent("sequence", 5, {1, 2, 17, 130}),
          Knob::extent("kernel", 4, {2, 3, 7, 31}),
          Knob::choice("activation", {"none", "silu", "swish"}),
          Knob::flag("bias", true),
          Knob::flag("past_state"),
          Knob::flag("constant_weights", true)};
}

/// One tap would make the state an empty tensor, which a device need not take.
void build_causal_conv(Draft& draft) {
  const int64_t batch = draft.number("batch");
  const int64_t channels = draft.number("channels");
  const int64_t kernel = draft.at_least("kernel", 2);
  const auto learned = [&](const Shape& shape) {
    return draft.flag("constant_weights") ? draft.constant(shape) : draft.input(shape);
  };
  draft.subject({draft.input({batch, channels, draft.number("sequence")}),
                 learned({channels, 1, kernel}), draft.flag("bias") ? learned({channels}) : "",
                 draft.flag("past_state") ? draft.input({batch, channels, kernel - 1}) : ""},
                without_defaults(draft, {{"activation", draft.choice("activation")}}), 2);
}

const bool registered = builders().add({{"causal_conv", {causal_conv_knobs, build_causal_conv}}});

}  // namespace
}  // namespace opsweep
