#include "reference_ops/patches.h"

#include "reference_ops/taps.h"

namespace opsweep {

std::vector<TapRun> tap_runs(const Window& window, int64_t first, int64_t count) {
  const WindowAxis& across = window.back();
  const Window outer(window.begin(), window.end() - 1);
  std::vector<TapRun> runs;
  for (int64_t position = first; position < first + count;) {
    const int64_t left = position % across.output;
    const int64_t length = std::min(across.output - left, first + count - position);
    int64_t cell = position - first;
    for (const int64_t line : taps_at(outer, position / across.output)) {
      for (int64_t tap = 0; tap < across.kernel; ++tap, cell += count) {
        const int64_t start = across.source(left, tap);
        const auto before = [&](int64_t edge) {
          return edge <= start ? 0 : std::min(ceil_div(edge - start, across.stride), length);
        };
        const int64_t begin = before(0);
        if (const int64_t end = before(across.input); line >= 0 && begin < end) {
          runs.push_back(
              {cell + begin, line * across.input + start + begin * across.stride, end - begin});
        }
      }
    }
    position += length;
  }
  return runs;
}

}  // namespace opsweep
