#include "reports/progress_bar.h"

#include <unistd.h>

namespace opsweep {
namespace {

std::string progress_text(const Progress& progress) {
  if (progress.planning) {
    return fmt::format("planning: {} cases", progress.total);
  }
  constexpr size_t width = 30;
  const size_t filled = width * progress.done / std::max<size_t>(progress.total, 1);
  return fmt::format("[{:-<{}}] {}/{} cases, {} failed", std::string(filled, '#'), width,
                     progress.done, progress.total, progress.failures);
}

}  // namespace

ProgressBar::ProgressBar() : in_place_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::operator()(const Progress& progress) {
  std::fputs(redraw(progress).c_str(), stderr);
}

std::string ProgressBar::redraw(const Progress& progress) {
  using namespace std::chrono_literals;
  const auto now = std::chrono::steady_clock::now();
  const bool last = !progress.planning && progress.done == progress.total;
  if (finished_ || (!last && now < next_draw_) || (progress.planning && !in_place_)) {
    return "";
  }
  finished_ = last;
  next_draw_ = now + (in_place_ ? 100ms : 10000ms);
  return progress_text(progress) + (in_place_ && !finished_ ? '\r' : '\n');
}

}  // namespace opsweep
