#include "reports/progress_bar.h"

#include <unistd.h>

namespace opsweep {

void ProgressBar::operator()(const Progress& progress) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::steady_clock::now();
  if (finished_ || (progress.done < progress.total && now < next_draw_)) {
    return;
  }
  finished_ = progress.done == progress.total;
  const bool in_place = isatty(STDERR_FILENO) != 0;
  next_draw_ = now + (in_place ? 100ms : 10000ms);
  constexpr size_t width = 30;
  const size_t filled = width * progress.done / std::max<size_t>(progress.total, 1);
  fmt::print(stderr, "[{:-<{}}] {}/{} cases, {} failed{}", std::string(filled, '#'), width,
             progress.done, progress.total, progress.failures,
             in_place && !finished_ ? '\r' : '\n');
}

}  // namespace opsweep
