#include "conformance/runs/causes/learning.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace opsweep::causes {
namespace {

constexpr size_t most_tests = 3;
/// How many conditions of each length are taken further.
constexpr size_t beam_width = 4;
constexpr size_t most_thresholds = 12;
/// Chance seldom gives a condition that no pass meets and every failure does.
constexpr double perfection_bits = 3;
/// Among many cases, some further test always shaves off a few passes, and only clouds the title.
constexpr double least_gain = 1.08;

/// The bits that say which of so many cases are the failing ones.
double bits_to_tell(int64_t failing, int64_t free) {
  if (failing == 0 || free == 0) {
    return 0;
  }
  const auto all = static_cast<double>(failing + free);
  const auto part = [&](int64_t count) {
    return static_cast<double>(count) * std::log2(all / static_cast<double>(count));
  };
  return part(failing) + part(free);
}

/// A contrast's numbers of cases.
struct Census {
  int64_t failing;
  int64_t free;
};

void add_to_fit(Fit& fit, Census all, Census met) {
  fit.failing += met.failing;
  fit.free += met.free;
  if (met.failing * all.free > met.free * all.failing) {
    fit.bits_saved += bits_to_tell(all.failing, all.free) - bits_to_tell(met.failing, met.free) -
                      bits_to_tell(all.failing - met.failing, all.free - met.free);
  }
}

/// How many failures have each value.
using ValueCounts = std::map<int64_t, int64_t>;

void add_numeric_tests(int trait, const ValueCounts& values, std::vector<Test>& tests) {
  const size_t spacing = values.size() / most_thresholds + 1;
  size_t place = 0;
  for (const auto& [value, count] : values) {
    // The few values at either end are where a limit is likely to lie.
    if (place % spacing == 0 || place < 3 || place + 1 == values.size()) {
      tests.push_back({trait, Test::at_least, value});
      tests.push_back({trait, Test::at_most, value});
    }
    ++place;
  }
  for (const int64_t factor : {2, 4, 8, 16, 32}) {
    if (values.size() > 2) {
      tests.push_back({trait, Test::multiple, factor});
      tests.push_back({trait, Test::no_multiple, factor});
    }
  }
}

class Search {
 public:
  Search(const Vocabulary& vocabulary, const Symptom& symptom,
         const std::vector<Contrast>& contrasts)
      : vocabulary_(vocabulary),
        contrasts_(contrasts),
        is_decision_(symptom.harm >= Harm::wrong_placement) {
    for (const Contrast& contrast : contrasts) {
      all_.push_back({contrast.failing.count(), contrast.free.count()});
      failures_ += all_.back().failing;
    }
    gather_tests();
  }

  std::optional<Condition> best() {
    std::vector<Candidate> beam{{}};
    for (size_t length = 0; length < most_tests && !beam.empty() && !gap_; ++length) {
      std::vector<Candidate> longer;
      for (const Candidate& candidate : beam) {
        extend(candidate, longer);
      }
      std::ranges::stable_sort(longer, std::greater(), &Candidate::worth);
      beam = most_promising(longer);
    }
    if (gap_) {
      return gap_->condition;
    }
    if (is_decision_ && clean_) {
      return clean_->condition;
    }
    return best_ ? std::optional(best_->condition) : std::nullopt;
  }

 private:
  struct Candidate {
    Condition condition;
    Fit fit;
    double worth = 0;
  };

  void gather_tests() {
    std::map<int, ValueCounts> of_failures;
    std::map<int, ValueCounts> of_passes;
    for (const Contrast& contrast : contrasts_) {
      for (const auto& [trait, column] : contrast.cases->columns()) {
        for (const auto& [place, value] : column) {
          if (contrast.failing.has(place)) {
            ++of_failures[trait][value];
          } else if (contrast.free.has(place)) {
            ++of_passes[trait][value];
          }
        }
      }
    }
    for (const auto& [trait, values] : of_failures) {
      add_tests(trait, values, of_passes[trait]);
    }
  }

  void add_tests(int number, const ValueCounts& of_failures, const ValueCounts& of_passes) {
    const Trait& trait = vocabulary_.trait(number);
    if (is_decision_ && trait.name == "data") {
      return;
    }
    for (const auto& [value, count] : of_failures) {
      // A value that few of many failures have could not be the first thing to say of them.
      constexpr int64_t rarest_one_in = 50;
      if (count * rarest_one_in >= failures_ || trait.kind <= Trait::opset) {
        tests_.push_back(
            {number, trait.kind == Trait::nodes ? Test::at_least : Test::equal, value});
      }
    }
    if (trait.kind == Trait::nodes) {
      tests_.push_back({number, Test::at_least, 1});
      return;
    }
    if (!trait.is_word) {
      add_numeric_tests(number, of_failures, tests_);
    }
    // The usual value, which most passes have.
    const auto usual = std::ranges::max_element(of_passes, {}, &ValueCounts::value_type::second);
    if (usual != of_passes.end() && of_failures.size() > 1 && trait.kind != Trait::rule) {
      tests_.push_back({number, Test::unequal, usual->first});
    }
  }

  /// Tries each further test on a condition.
  void extend(const Candidate& shorter, std::vector<Candidate>& longer) {
    std::vector<Contrast> met;
    for (const auto& [cases, failing, free] : contrasts_) {
      met.push_back(
          {cases, cases->among(failing, shorter.condition), cases->among(free, shorter.condition)});
    }
    const double cost = vocabulary_.cost_of(shorter.condition);
    for (const Test& test : tests_) {
      Fit fit;
      for (size_t i = 0; i < met.size(); ++i) {
        if (met[i].cases->columns().contains(test.trait)) {
          const CaseSet& passing = met[i].cases->passing(test);
          add_to_fit(fit, all_[i],
                     {met[i].failing.count_in(passing), met[i].free.count_in(passing)});
        }
      }
      const bool is_perfect = fit.free == 0 && fit.failing == failures_;
      if (fit.bits_saved <= shorter.fit.bits_saved * (is_perfect ? 1 : least_gain)) {
        continue;
      }
      Candidate& candidate = longer.emplace_back(Candidate{
          shorter.condition, fit,
          fit.bits_saved - cost - vocabulary_.cost_of(test) + (is_perfect ? perfection_bits : 0)});
      candidate.condition.insert(std::ranges::upper_bound(candidate.condition, test), test);
      consider(candidate);
    }
  }

  void consider(const Candidate& candidate) {
    const auto keep_in = [&](std::optional<Candidate>& kept) {
      if (!kept || candidate.worth > kept->worth) {
        kept = candidate;
      }
    };
    // A device lacks whole types and opsets more often than anything else, so few cases will do.
    if (is_decision_ && candidate.fit.free == 0 && vocabulary_.names_a_gap(candidate.condition)) {
      keep_in(gap_);
    }
    if (candidate.worth > 0) {
      keep_in(best_);
      if (candidate.fit.is_clean()) {
        keep_in(clean_);
      }
    }
  }

  /// The best that some pass still meets, and no two that likely select the same cases.
  static std::vector<Candidate> most_promising(const std::vector<Candidate>& sorted) {
    std::vector<Candidate> beam;
    std::set<std::pair<int64_t, int64_t>> seen;
    for (const Candidate& candidate : sorted) {
      if (beam.size() < beam_width && candidate.fit.free > 0 &&
          seen.emplace(candidate.fit.failing, candidate.fit.free).second) {
        beam.push_back(candidate);
      }
    }
    return beam;
  }

  const Vocabulary& vocabulary_;
  const std::vector<Contrast>& contrasts_;
  /// The failures are refusals or wrong placements.
  bool is_decision_;
  std::vector<Census> all_;
  int64_t failures_ = 0;
  std::vector<Test> tests_;
  std::optional<Candidate> best_;
  std::optional<Candidate> clean_;
  std::optional<Candidate> gap_;
};

}  // namespace

double Fit::precision() const {
  return failing == 0 ? 0 : static_cast<double>(failing) / static_cast<double>(failing + free);
}

bool Fit::is_clean() const { return precision() >= clean_precision; }

Fit fit_of(const Condition& condition, const std::vector<Contrast>& contrasts) {
  Fit fit;
  for (const auto& [cases, failing, free] : contrasts) {
    add_to_fit(fit, {failing.count(), free.count()},
               {cases->among(failing, condition).count(), cases->among(free, condition).count()});
  }
  return fit;
}

std::optional<Condition> learn_condition(const Vocabulary& vocabulary, const Symptom& symptom,
                                         const std::vector<Contrast>& contrasts) {
  return Search(vocabulary, symptom, contrasts).best();
}

}  // namespace opsweep::causes
