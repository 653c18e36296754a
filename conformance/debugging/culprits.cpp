// The shortest tail of the earlier cases that brings the failure back begins with a culprit. It is
// kept, and the search goes on among the cases behind it, until the culprits suffice alone. Tails
// double before they are bisected, since most state is short-lived and short tails are cheap.

#include "conformance/debugging/culprits.h"

#include <algorithm>

#include "conformance/runs/case_runner.h"

namespace opsweep {
namespace {

/// A failure that needs more is one of wear, and each further culprit costs a whole bisection.
constexpr size_t most_culprits = 4;

class CulpritSearch {
 public:
  CulpritSearch(const Target& target, const SweepOptions& options, const CaseSpec& spec,
                size_t count, const std::function<CaseSpec(size_t)>& earlier)
      : target_(target), options_(options), spec_(spec), count_(count), earlier_(earlier) {}

  Culprits search() && {
    const std::optional<size_t> longest = doubled_tail();
    found_.is_reproduced = longest.has_value();
    if (!longest) {
      return std::move(found_);
    }
    size_t tail = bisected_tail(passing_tail_, *longest);
    while (true) {
      found_.places.push_back(count_ - tail);
      if (--tail == 0 || fails_after(0)) {
        return std::move(found_);
      }
      if (found_.places.size() == most_culprits) {
        found_.places = sequence(tail);
        found_.is_minimal = false;
        return std::move(found_);
      }
      tail = bisected_tail(0, tail);
    }
  }

 private:
  /// The culprits so far, and then so many of the last cases.
  std::vector<size_t> sequence(size_t tail) const {
    std::vector<size_t> places = found_.places;
    for (size_t place = count_ - tail; place < count_; ++place) {
      places.push_back(place);
    }
    return places;
  }

  bool fails_after(size_t tail) {
    ++found_.trials;
    CaseRunner runner(target_, options_);
    for (const size_t place : sequence(tail)) {
      if (!specs_.contains(place)) {
        specs_.emplace(place, earlier_(place));
      }
      runner.run(specs_.at(place));
    }
    Result result = runner.run(spec_);
    const bool failed = result.failed();
    if (failed || !found_.result.failed()) {
      found_.result = std::move(result);
    }
    return failed;
  }

  std::optional<size_t> doubled_tail() {
    while (passing_tail_ < count_) {
      const size_t tail = std::clamp<size_t>(2 * passing_tail_, 1, count_);
      if (fails_after(tail)) {
        return tail;
      }
      passing_tail_ = tail;
    }
    return std::nullopt;
  }

  size_t bisected_tail(size_t passing, size_t failing) {
    while (failing - passing > 1) {
      const size_t middle = (passing + failing) / 2;
      if (fails_after(middle)) {
        failing = middle;
      } else {
        passing = middle;
      }
    }
    return failing;
  }

  const Target& target_;
  const SweepOptions& options_;
  const CaseSpec& spec_;
  size_t count_;
  const std::function<CaseSpec(size_t)>& earlier_;
  std::map<size_t, CaseSpec> specs_;
  size_t passing_tail_ = 0;
  Culprits found_;
};

}  // namespace

Culprits find_culprits(const Target& target, const SweepOptions& options, const CaseSpec& spec,
                       size_t count, const std::function<CaseSpec(size_t)>& earlier) {
  return CulpritSearch(target, options, spec, count, earlier).search();
}

}  // namespace opsweep
