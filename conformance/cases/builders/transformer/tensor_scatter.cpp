#include "conformance/cases/builders/fills.h"
#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

Knobs tensor_scatter_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 2) + axis_knobs(2) +
         Knobs{Knob::extent("sequence", 2, {1, 4, 17, 130}),
               Knob::choice("mode", {"linear", "circular"}),
               Knob::choice("write_indices", {"fed", "constant", "none"})};
}

/// The first sample writes the cache's last position: it ends there, or wraps around from there.
std::string add_write_indices(Draft& draft, int64_t batch, int64_t capacity, int64_t length) {
  const std::string& kind = draft.choice("write_indices");
  if (kind == "none") {
    return "";
  }
  const bool wraps = draft.choice("mode") == "circular";
  const int64_t first = wraps ? capacity - 1 : capacity - length;
  const int64_t most = wraps ? 3 * capacity : capacity - length;
  return draft.generated({DType::int64, {batch}}, kind == "constant",
                         elementwise_fill([=](int64_t sample, Random& random) {
                           return sample == 0 ? first : random.integer(0, most);
                         }));
}

void build_tensor_scatter(Draft& draft) {
  draft.at_least("axis", 1);
  const SpelledAxis axis = read_axis(draft, draft.number("rank"));
  const int64_t length = draft.number("sequence");
  const int64_t capacity = draft.at_least(dimension_knob(axis.axis), length);
  const Shape cache = read_shape(draft);
  Shape update = cache;
  update[axis.axis] = length;
  draft.subject(
      {draft.input(cache), draft.input(update),
       add_write_indices(draft, cache[0], capacity, length)},
      without_defaults(draft, {{"axis", axis.attribute}, {"mode", draft.choice("mode")}}));
}

const bool registered =
    builders().add({{"tensor_scatter", {tensor_scatter_knobs, build_tensor_scatter}}});

}  // namespace
}  // namespace opsweep
