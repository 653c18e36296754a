// Finds a setting of the knobs that puts one comparison of a rule at its edge, with every other
// rule met. The builders are black boxes, so each setting that is tried becomes a *trial*: how far
// it is from meeting each rule, and from the edge. The search expands the most promising trial by
// changing one knob at a time, following secants for numbers. At the end it takes back the changes
// that the goal did not need.

#include "conformance/cases/solver.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include "conformance/cases/slabs.h"
#include "conformance/targets/rules/operands.h"
#include "core/random.h"

namespace opsweep {
namespace {

/// Cases below this cost are all equally cheap, so shrinking stops before they test nothing.
constexpr double negligible_cost = 20'000;

/// Rises from 0 towards 1, like a logarithm but from exact operations alone.
double grade(double amount) {
  int exponent = 0;
  const double fraction = std::frexp(1 + amount, &exponent);
  return (exponent + 2 * fraction - 2) / 128;
}

/// 0 unless the number is whole and positive.
int64_t as_count(double number) {
  return number >= 1 && number < 0x1p48 && number == std::floor(number)
             ? static_cast<int64_t>(number)
             : 0;
}

std::vector<int64_t> divisors_of(int64_t number) {
  std::vector<int64_t> divisors;
  for (int64_t d = 1; d * d <= number && d < (1 << 20); ++d) {
    if (number % d == 0) {
      divisors.insert(divisors.end(), {d, number / d});
    }
  }
  std::ranges::sort(divisors);
  divisors.erase(std::unique(divisors.begin(), divisors.end()), divisors.end());
  return divisors;
}

/// A probe, measured against the goal.
struct Trial {
  ProbePtr probe;
  /// The distance from each of the goal's conditions.
  std::vector<double> misses;
  /// Signed distance from the edge.
  double gap = 0;
  /// The whole number that the subject would have to be multiplied by to reach the edge, or 0.
  int64_t factor = 0;
  /// Otherwise the part of the subject that does not divide the edge, or 0 if that means nothing.
  int64_t stray_factor = 0;
  /// Meets the goal, though perhaps not at the very edge.
  bool acceptable = false;

  bool at_edge() const { return std::abs(gap) < 1; }
  bool is_exact() const { return acceptable && at_edge(); }

  double broken() const {
    double total = 0;
    for (const double miss : misses) {
      total += miss > 0 ? 1 + grade(miss) : 0;
    }
    return total;
  }

  /// A product reaches an exact value only through its divisors, so those count as nearer.
  double off_edge() const {
    return at_edge()    ? 0
           : factor > 0 ? grade(static_cast<double>(factor))
                        : 1 + grade(std::abs(gap));
  }

  /// The same, but the way to a divisor counts as nearer too.
  double off_divisors() const {
    // Between a divisor, which scores under a half, and any other value, which scores over 1.
    constexpr double on_the_way = 0.5;
    if (stray_factor > 1 && !at_edge()) {
      return on_the_way + grade(static_cast<double>(stray_factor));
    }
    return off_edge();
  }

  /// Its place in the queue that repairs broken rules first. Lower comes sooner.
  double rules_first() const {
    // One broken rule outweighs any distance from the edge, which scores less than 2.
    constexpr double broken_weight = 4;
    return broken_weight * broken() + off_divisors();
  }

  /// Its place in the queue that reaches the edge first.
  double edge_first() const {
    // Being at the edge is worth two broken rules, each of which scores a little over 1.
    constexpr double off_edge_penalty = 2.5;
    return at_edge() ? broken() : off_edge_penalty + off_edge() + broken();
  }
};

/// Best-first search over changes of one knob. Two queues take turns: one repairs broken rules
/// first, the other reaches the edge first. Seeded random settings get it off plateaus.
class Search {
 public:
  Search(CaseSpace& space, const Params& start, const Goal& goal, int budget)
      : space_(space), start_(start), goal_(goal), budget_(budget) {}

  ProbePtr run() {
    consider(space_.probe(start_));
    for (int round = 0; budget_ > 0 && !(best_ && best_->is_exact()); ++round) {
      if (round == 1) {
        if (const auto least = consider(space_.probe(with_least_extents())); least && is_product_) {
          expanded_.insert(least->probe->params);
          expand(*least);
        }
      }
      Queue& queue = queues_[round % 2];
      if (queue.empty() || round % 8 == 7) {
        scatter();
      } else if (const Trial next = queue.extract(queue.begin()).mapped();
                 expanded_.insert(next.probe->params).second) {
        expand(next);
      }
    }
    if (best_) {
      simplify();
    }
    return best_ ? best_->probe : nullptr;
  }

 private:
  using Queue = std::map<std::tuple<double, double, Params>, Trial>;

  Trial measure(const ProbePtr& probe) const {
    const Facts& facts = probe->facts;
    Trial trial{probe};
    for (const Rule* rule : goal_.met) {
      trial.misses.push_back(rule->distance(true, facts));
    }
    if (goal_.declined_by != nullptr) {
      trial.misses.push_back(goal_.declined_by->accepts(facts) ? 1 : 0);
    }
    if (goal_.in_slabs) {
      trial.misses.push_back(
          static_cast<double>(std::max<int64_t>(probe->largest_sample - slab_elements, 0)));
    }
    bool on_side = true;
    if (goal_.side) {
      on_side = measure_side(*goal_.side, trial);
    }
    trial.acceptable = on_side && trial.broken() == 0;
    return trial;
  }

  bool measure_side(const Side& side, Trial& trial) const {
    const Facts& whole = trial.probe->facts;
    const Facts with_items = side.scopes.empty() ? Facts() : side.bound(whole);
    const Facts& facts = side.scopes.empty() ? whole : with_items;
    const std::span items = std::span(facts).last(side.scopes.size());
    const Expression& atom = *side.atom;
    trial.misses.push_back(side.rule->distance(side.inside, whole, {&atom, side.outcome, items}) +
                           side.rule->distance(!side.inside, whole, {&atom, !side.outcome, items}));
    const FeatureValue value = evaluate(side.subject(), facts);
    const double apart = distance(atom, side.outcome, facts);
    const bool applies = apart > 0 || distance(atom, !side.outcome, facts) > 0;
    trial.misses.push_back(applies ? 0 : 1);
    if (!side.edge || !applies) {
      const bool is_other_member =
          side.member != nullptr &&
          as_compared(atom, value) != as_compared(atom, evaluate(*side.member, facts));
      trial.misses.push_back(is_other_member ? 1 : apart);
    } else if (value.number() != nullptr) {
      trial.gap = side.gap(facts);
      // A fraction of a step on the wrong side is not the edge.
      trial.gap = apart > 0 && trial.at_edge() ? std::copysign(1, trial.gap) : trial.gap;
      if (const int64_t subject = as_count(*value.number()); 0 < subject && subject < edge_) {
        trial.factor = edge_ % subject == 0 ? edge_ / subject : 0;
        trial.stray_factor = is_product_ ? subject / std::gcd(subject, edge_) : 0;
      }
    }
    return apart == 0 && side.rule->is_met(whole) == side.inside;
  }

  /// Nearest to the edge, then ordinary, cheapest, least changed and lexicographically least.
  auto merit(const Trial& trial) const {
    const Probe& probe = *trial.probe;
    int changes = 0;
    for (size_t i = 0; i < start_.size(); ++i) {
      changes += probe.params[i] != start_[i] ? 1 : 0;
    }
    return std::tuple(trial.at_edge() ? 0 : std::abs(trial.gap), probe.unusual,
                      std::max(probe.cost, negligible_cost), changes,
                      std::cref(probe.params).get());
  }

  std::optional<Trial> consider(const ProbePtr& probe) {
    --budget_;
    if (probe == nullptr) {
      return std::nullopt;
    }
    Trial trial = measure(probe);
    if (trial.acceptable && (!best_ || merit(trial) < merit(*best_))) {
      best_ = trial;
    }
    // Settings that are alike in every distance lie on a plateau, so a few of them are enough:
    // those that got there by enlarging different sizes.
    constexpr int kept_on_a_plateau = 3;
    if (auto& plateau = alike_[{trial.gap, trial.misses}];
        plateau.size() < kept_on_a_plateau &&
        plateau.insert(enlarged_extents(probe->params)).second) {
      queues_[0].emplace(std::tuple(trial.rules_first(), probe->cost, probe->params), trial);
      queues_[1].emplace(std::tuple(trial.edge_first(), probe->cost, probe->params), trial);
    }
    return trial;
  }

  void expand(const Trial& from) {
    for (size_t index = 0; index < start_.size(); ++index) {
      const Knob& knob = space_.knobs()[index];
      if (!from.probe->read[index]) {
        continue;
      }
      if (knob.most - knob.least <= 12) {
        for (int64_t value = knob.least; value <= knob.most; ++value) {
          consider(space_.probe(from.probe->params, index, value));
        }
      } else {
        vary_number(from, index);
      }
    }
  }

  void vary_number(const Trial& from, size_t index) {
    const Knob& knob = space_.knobs()[index];
    const int64_t current = from.probe->params[index];
    const auto move_to = [&](double value) {
      return consider(space_.probe(from.probe->params, index,
                                   static_cast<int64_t>(std::clamp(value, -0x1p53, 0x1p53))));
    };
    const auto differs = [&](const std::optional<Trial>& trial) {
      return trial && (trial->gap != from.gap || trial->misses != from.misses);
    };
    const auto here = static_cast<double>(current);
    std::optional<Trial> other = move_to(here + 1);
    for (const double value : {2 * here + 6, static_cast<double>(knob.least)}) {
      other = differs(other) ? other : move_to(value);
    }
    if (!knob.is_extent) {
      std::ranges::for_each(knob.interior,
                            [&](int64_t value) { move_to(static_cast<double>(value)); });
    }
    if (!differs(other)) {
      return;
    }
    move_to(static_cast<double>(knob.least));
    for (size_t i = 0; i < std::min(from.misses.size(), other->misses.size()); ++i) {
      if (from.misses[i] > 0 && other->misses[i] != from.misses[i]) {
        follow_secant(from, *other, index,
                      [i](const Trial& t) { return i < t.misses.size() ? t.misses[i] : 0; });
      }
    }
    if (other->gap != from.gap && !from.at_edge()) {
      follow_secant(from, *other, index, [](const Trial& trial) { return trial.gap; });
      for (const int64_t divisor : divisors_) {
        if (best_ && best_->is_exact()) {
          break;
        }
        if (from.factor > 0 && from.factor % divisor == 0) {
          move_to(here * static_cast<double>(divisor));
        } else if (from.stray_factor > 1 && divisor < 64) {
          move_to(static_cast<double>(divisor));
        }
      }
    }
  }

  /// Looks for the knob's value at which a measure is zero.
  template <class Measure>
  void follow_secant(Trial a, Trial b, size_t index, Measure measure) {
    const Params params = a.probe->params;
    for (int step = 0; step < 3 && measure(a) != measure(b) && measure(b) != 0; ++step) {
      const auto x = static_cast<double>(a.probe->params[index]);
      const double run = static_cast<double>(b.probe->params[index]) - x;
      const double root =
          std::clamp(x - measure(a) * run / (measure(b) - measure(a)), -0x1p40, 0x1p40);
      if (root != std::floor(root)) {
        consider(space_.probe(params, index, static_cast<int64_t>(std::floor(root))));
      }
      const auto next =
          consider(space_.probe(params, index, static_cast<int64_t>(std::ceil(root))));
      if (!next) {
        return;
      }
      a = std::exchange(b, *next);
    }
  }

  std::vector<bool> enlarged_extents(const Params& params) const {
    std::vector<bool> enlarged;
    for (size_t i = 0; i < params.size(); ++i) {
      enlarged.push_back(space_.knobs()[i].is_extent && params[i] > 8 * start_[i]);
    }
    return enlarged;
  }

  Params with_least_extents() const {
    Params params = start_;
    for (size_t i = 0; i < params.size(); ++i) {
      params[i] = space_.knobs()[i].is_extent ? space_.knobs()[i].least : params[i];
    }
    return params;
  }

  void scatter() {
    for (int i = 0; i < 40; ++i) {
      Params params = start_;
      const double share = random_.real(0.1, 0.6);
      for (size_t index = 0; index < params.size(); ++index) {
        const std::vector<int64_t>& values = space_.knobs()[index].interior;
        params[index] =
            !values.empty() && random_.chance(share) ? random_.pick(values) : params[index];
      }
      consider(space_.probe(params));
    }
  }

  /// Takes back changes that the goal does not need, and shrinks a costly case.
  void simplify() {
    for (Params before; before != best_.value().probe->params;) {
      before = best_->probe->params;
      for (size_t index = 0; index < before.size(); ++index) {
        const Knob& knob = space_.knobs()[index];
        if (before[index] != start_[index]) {
          consider(space_.probe(best_->probe->params, index, start_[index]));
        }
        if (knob.is_extent && best_->probe->cost > negligible_cost) {
          consider(space_.probe(best_->probe->params, index, knob.least));
        }
      }
    }
  }

  CaseSpace& space_;
  const Params& start_;
  const Goal& goal_;
  int budget_;
  /// The value that the subject must take, if it is a count, and its divisors.
  int64_t edge_ = goal_.side ? as_count(goal_.side->edge_value().value_or(0)) : 0;
  std::vector<int64_t> divisors_ = divisors_of(edge_);
  /// A bound this far out is on a size, which no one knob reaches.
  bool is_product_ = edge_ > (1 << 17);
  Random random_{1};
  std::array<Queue, 2> queues_;
  std::map<std::pair<double, std::vector<double>>, std::set<std::vector<bool>>> alike_;
  std::set<Params> expanded_;
  std::optional<Trial> best_;
};

}  // namespace

ProbePtr solve(CaseSpace& space, const Params& start, const Goal& goal, int budget) {
  return Search(space, start, goal, budget).run();
}

}  // namespace opsweep
