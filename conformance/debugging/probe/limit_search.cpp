// From a case that works, each numeric bound is bisected in turn: the solver finds a case at the
// trial value with every other bound kept to what is believed of it, and the device runs that. A
// failure may be another bound's fault, so the rounds repeat until they try nothing new.

#include "conformance/debugging/probe/limit_search.h"

#include <algorithm>
#include <cmath>

#include "conformance/cases/solver.h"
#include "conformance/debugging/probe/bound.h"

namespace opsweep {
namespace {

constexpr double unbounded = 0x1p50;
constexpr int solver_budget = 1500;
constexpr int most_rounds = 4;

/// What is known of one bound. One case that works proves a reach. A failure may be any bound's
/// fault, so it is `certain` only if every other bound was within what has been proven.
struct Knowledge {
  Bound bound;
  double proven = -unbounded;
  double refuted = unbounded;
  bool certain = false;
  std::string failing_case;

  bool is_refuted() const { return refuted < unbounded; }
  bool has_proof() const { return proven > -unbounded; }
  /// The list's word, where nothing speaks against it.
  double believed() const {
    const double listed = std::max(bound.documented(), proven);
    return refuted <= bound.documented() && has_proof() ? proven : listed;
  }
  /// How far beyond the list the search goes.
  double horizon() const {
    // To sixteen times the limit, and far enough to matter where the limit is small or 0.
    constexpr double times_beyond = 15;
    constexpr double least_beyond = 1024;
    return bound.documented() + std::max(times_beyond * std::abs(bound.documented()), least_beyond);
  }
};

using Allowance = std::function<double(const Knowledge&)>;

class LimitSearch {
 public:
  LimitSearch(const Target& target, const Row& row, const Selection& selection,
              const std::function<Attempt(const CaseSpec&)>& run)
      : plan_(target, row, selection), rules_(row.backend.value().rules), run_(run) {
    for (Rule& rule : rules_) {
      goal_.met.push_back(&rule);
      for (const Bound& bound : Bound::all_in(rule)) {
        known_.push_back({bound});
      }
    }
    if (row.matches) {
      goal_.met.push_back(&*row.matches);
    }
  }

  RowLimits search() && {
    if (!known_.empty() && !find_start()) {
      return {&plan_.row()};
    }
    // What a later bound turns out to be may explain the failures that an earlier one was given.
    for (int round = 0; round < most_rounds; ++round) {
      const size_t tried = trials_.size();
      for (Knowledge& each : known_) {
        each.refuted = each.certain ? each.refuted : unbounded;
        bisect(each);
      }
      if (trials_.size() == tried) {
        break;
      }
    }
    return conclude();
  }

 private:
  /// The plainest case, or failing that a smaller one.
  bool find_start() {
    CaseSpace& space = plan_.space();
    const Params base = plan_.base().params;
    std::vector<ProbePtr> candidates{space.probe(base)};
    Params least = base;
    for (size_t i = 0; i < base.size(); ++i) {
      if (const Knob& knob = space.knobs()[i]; knob.choices.empty() && base[i] > 1) {
        least[i] = std::max<int64_t>(knob.least, 1);
        candidates.push_back(space.probe(base, i, least[i]));
      }
    }
    candidates.push_back(space.probe(least));
    return std::ranges::any_of(candidates, [&](const ProbePtr& probe) {
      start_ = probe ? probe->params : base;
      return probe && probe->documented == plan_.row().best() && attempt(*probe) == Attempt::works;
    });
  }

  CaseSpec spec_of(const Probe& probe, DataSet data) {
    return {&plan_.row(), probe.params,       data,       plan_.add(probe, data),
            "",           plan_.row().best(), probe.cost, probe.cost > plan_.budget()};
  }

  Attempt attempt(const Probe& probe) {
    const auto [entry, is_new] = trials_.try_emplace(probe.params);
    if (!is_new) {
      return entry->second;
    }
    Attempt& trial = entry->second = run_(spec_of(probe, DataSet::random));
    // Only exact data shows a tap that a long sum has dropped.
    const std::vector<DataSet> sets =
        data_sets_for(find_operator(plan_.row().op), plan_.space().type_of(probe.params));
    if (trial == Attempt::works && probe.cost <= plan_.budget() &&
        std::ranges::count(sets, DataSet::sparse) > 0 &&
        run_(spec_of(probe, DataSet::sparse)) == Attempt::fails) {
      trial = Attempt::fails;
      fails_on_sparse_.insert(probe.params);
    }
    for (Knowledge& each : known_) {
      if (const auto reach = each.bound.reach_of(probe.facts); reach && trial == Attempt::works) {
        each.proven = std::max(each.proven, *reach);
      }
      if (each.proven >= each.refuted) {
        each = {each.bound, each.proven};
      }
    }
    return trial;
  }

  /// A case whose reach is strictly between `low` and `high` and near `wanted`, with every other
  /// bound where `allowed` puts it.
  ProbePtr witness(Knowledge& own, double wanted, double low, double high,
                   const Allowance& allowed) {
    for (Knowledge& each : known_) {
      each.bound.move_to(allowed(each));
    }
    for (const bool inside : {true, false}) {
      own.bound.move_to(inside ? wanted : wanted - 1);
      Goal goal = goal_;
      goal.side = own.bound.side(inside);
      std::erase(goal.met, &own.bound.rule());
      const ProbePtr probe = why_impossible(*goal.side, plan_.row())
                                 ? nullptr
                                 : solve(plan_.space(), start_, goal, solver_budget);
      const std::optional<double> reach = probe ? own.bound.reach_of(probe->facts) : std::nullopt;
      if (reach && low < *reach && *reach < high) {
        return probe;
      }
    }
    return nullptr;
  }

  /// The other bounds that a case takes further than has been proven.
  std::vector<const Knowledge*> suspects(const Knowledge& own, const Probe& probe) const {
    std::vector<const Knowledge*> found;
    for (const Knowledge& each : known_) {
      if (&each != &own && each.bound.reach_of(probe.facts).value_or(-unbounded) > each.proven) {
        found.push_back(&each);
      }
    }
    return found;
  }

  void refute(Knowledge& own, const Probe& probe) {
    own.refuted = own.bound.reach_of(probe.facts).value();
    own.certain = suspects(own, probe).empty();
    own.failing_case = plan_.add(
        probe, fails_on_sparse_.contains(probe.params) ? DataSet::sparse : DataSet::random);
  }

  /// Runs cases near `wanted`. Nothing if none can be built; `untried` if the device skips it.
  std::optional<Attempt> step(Knowledge& own, double wanted, double low, double high) {
    Allowance allowed = &Knowledge::believed;
    ProbePtr probe = witness(own, wanted, low, high, allowed);
    if (!probe) {
      // Two bounds on the same size can be passed only together.
      allowed = [](const Knowledge& each) {
        return each.certain ? each.proven : std::max(each.horizon(), each.proven);
      };
      probe = witness(own, wanted, low, high, allowed);
    }
    const std::optional<Attempt> trial = probe ? std::optional(attempt(*probe)) : std::nullopt;
    if (trial != Attempt::fails) {
      return trial;
    }
    // Before this bound takes the blame, reach as far without each other suspect.
    const double reach = own.bound.reach_of(probe->facts).value();
    std::set<const Knowledge*> held_back;
    for (bool found = true; found;) {
      found = false;
      for (const Knowledge* suspect : suspects(own, *probe)) {
        const ProbePtr other =
            witness(own, reach, std::max(low, reach - 1), high, [&](const Knowledge& each) {
              return &each == suspect || held_back.contains(&each) ? each.proven : allowed(each);
            });
        if (other && attempt(*other) == Attempt::works) {
          return Attempt::works;
        }
        if (other && attempt(*other) == Attempt::fails && held_back.insert(suspect).second) {
          probe = other;
          found = true;
          break;
        }
      }
    }
    refute(own, *probe);
    return Attempt::fails;
  }

  void bisect(Knowledge& own) {
    const double listed = own.bound.documented();
    const double nearest = own.bound.is_upper() ? std::min(listed, 0.0) - 1 : listed - 1024;
    for (double ceiling = own.horizon() + 1;;) {
      const double low = std::max(own.proven, nearest);
      const double high = std::min(own.refuted, ceiling);
      double wanted = std::floor((low + high) / 2);
      if (low < listed && listed < high) {
        wanted = listed;
      } else if (low >= listed && !own.is_refuted()) {
        wanted = std::min(std::floor(low + std::max(low - listed, 1.0)), std::ceil(high) - 1);
        wanted = ceiling <= own.horizon() ? std::floor((low + high) / 2) : wanted;
      }
      if (wanted <= low) {
        return;
      }
      const std::optional<Attempt> trial = step(own, wanted, low, high);
      if (!trial) {
        return;
      }
      ceiling = trial == Attempt::untried ? wanted : ceiling;
    }
  }

  /// A failure beyond the bound that none of the other limits, as they now stand, explains.
  bool fails_alone(Knowledge& own) {
    const ProbePtr probe =
        own.is_refuted() ? witness(own, own.refuted, own.proven, unbounded, &Knowledge::believed)
                         : nullptr;
    return probe && attempt(*probe) == Attempt::fails;
  }

  RowLimits conclude() {
    RowLimits result{&plan_.row(), true};
    std::set<const Rule*> changed;
    for (Knowledge& each : known_) {
      const Bound& bound = each.bound;
      const bool exact = fails_alone(each);
      each.refuted = exact ? each.refuted : unbounded;
      if (each.proven > bound.documented() || each.refuted <= bound.documented()) {
        result.limits.push_back(
            {bound.rule().name, bound.subject(), bound.is_upper(),
             bound.value_at(bound.documented()),
             each.has_proof() ? std::optional(bound.value_at(each.proven)) : std::nullopt, exact,
             exact ? each.failing_case : ""});
        changed.insert(each.has_proof() ? &bound.rule() : nullptr);
      } else if (each.proven == bound.documented() || (exact && each.has_proof())) {
        ++result.confirmed;
      } else {
        result.unreached.push_back(
            fmt::format("{}: {}", bound.rule().name, bound.side(true).text()));
      }
    }
    for (Knowledge& each : known_) {
      each.bound.move_to(std::floor(each.believed()));
    }
    for (const Rule& rule : rules_) {
      if (changed.contains(&rule)) {
        result.corrected.push_back(rule);
        result.corrected.back().holds.text = spell(rule.holds);
      }
    }
    return result;
  }

  RowPlan plan_;
  std::vector<Rule> rules_;
  const std::function<Attempt(const CaseSpec&)>& run_;
  Goal goal_;
  std::vector<Knowledge> known_;
  Params start_;
  std::map<Params, Attempt> trials_;
  std::set<Params> fails_on_sparse_;
};

}  // namespace

RowLimits search_limits(const Target& target, const Row& row, const Selection& selection,
                        const std::function<Attempt(const CaseSpec&)>& run) {
  return LimitSearch(target, row, selection, run).search();
}

}  // namespace opsweep
