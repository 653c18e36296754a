// Which pairs each level runs. A family is the rows that share a builder, and the hub is the first
// row that has weights and reads an image: in a network, most results come from it and go to it.

#include <algorithm>

#include "conformance/cases/graphs/assembly/graph_knobs.h"
#include "conformance/cases/graphs/assembly/pair_finder.h"
#include "conformance/cases/graphs/graph_source.h"
#include "core/digest.h"

namespace opsweep {
namespace {

using Family = std::vector<const Row*>;

/// The pairs of one type and opset.
class PairPlanner {
 public:
  PairPlanner(const Selection& selection, PairFinder& finder, std::vector<CaseSpec>& cases)
      : selection_(selection), finder_(finder), palette_(finder.palette()), cases_(cases) {
    for (Family family : palette_.families()) {
      std::erase_if(family, [&](const Row* row) { return palette_.base(*row) == nullptr; });
      std::ranges::stable_partition(family, [&](const Row* row) { return is_native(*row); });
      if (!family.empty()) {
        families_.push_back(std::move(family));
      }
    }
    const auto hub = std::ranges::find_if(palette_.rows(), [&](auto* row) { return is_hub(*row); });
    hub_ = hub == palette_.rows().end() ? Family() : Family{*hub};
  }

  /// Each family's first row that can go into itself, and one from and to the hub.
  void add_around_families() {
    for (size_t i = 0; i < families_.size(); ++i) {
      const Family& family = families_[i];
      for (const Row* row : family) {
        if (add(*row, *row, 0)) {
          break;
        }
      }
      add_one_of(hub_, family, i, 0);
      add_one_of(family, hub_, i, 0);
    }
    for (const Row* hub : hub_) {
      add(*hub, *hub, 0);
    }
  }

  /// The same for every row that `wanted` takes.
  void add_around_rows(const std::function<bool(const Row&)>& wanted) {
    for (const Row* row : palette_.rows()) {
      if (wanted(*row)) {
        add(*row, *row, 0);
        add_one_of(hub_, {row}, 0, 0);
        add_one_of({row}, hub_, 0, 0);
      }
    }
  }

  /// Every family into every family, or one such pair in `spacing`.
  void add_between_families(int variations, size_t spacing) {
    for (size_t from = 0; from < families_.size(); ++from) {
      for (size_t to = 0; to < families_.size(); ++to) {
        if ((from + to + selection_.seed) % spacing == 0) {
          add_one_of(families_[from], families_[to], from + to + selection_.seed, variations);
        }
      }
    }
  }

 private:
  bool is_native(const Row& row) {
    const Palette::Base* base = palette_.base(row);
    return base != nullptr && standing(base->documented) == standing(Placement::native);
  }

  bool is_hub(const Row& row) {
    return find_operator(row.op).weight_axis && is_native(row) &&
           palette_.base(row)->draft.subject_view().rank(0) == std::ssize(usual_graph_input);
  }

  /// Members take turns, and those that the backend takes go before the others.
  const Row& member(const Family& family, size_t turn) {
    const size_t native = std::ranges::count_if(family, [&](auto* row) { return is_native(*row); });
    return *family[turn % (native > 0 ? native : family.size())];
  }

  void add_one_of(const Family& producers, const Family& consumers, size_t turn, int variations) {
    // The next members may suit each other where these do not, as Log does not suit Neg.
    constexpr size_t most_tries = 6;
    const size_t tries = std::min(most_tries, producers.size() * consumers.size());
    for (size_t i = 0; i < tries; ++i) {
      if (add(member(producers, turn + i), member(consumers, turn / 2 + i), variations)) {
        return;
      }
    }
  }

  /// The plainest pair, or up to `variations` others in its place. False if there is no pair.
  bool add(const Row& producer, const Row& consumer, int variations) {
    // Two nodes that both fall back tell nothing about the backend.
    const bool reaches_backend = is_native(producer) || is_native(consumer);
    const std::optional<GraphSpec> plain =
        reaches_backend ? finder_.find(producer, consumer) : std::nullopt;
    if (!plain) {
      return false;
    }
    constexpr int tries_for_each = 3;
    Random random(hash_of(plain->id(""), selection_.seed));
    int added = 0;
    for (int tries = tries_for_each * variations; tries > 0 && added < variations; --tries) {
      const std::optional<GraphSpec> other = finder_.varied(*plain, producer, consumer, random);
      added += other && add_case(*other) ? 1 : 0;
    }
    return added > 0 || add_case(*plain);
  }

  bool add_case(const GraphSpec& graph) {
    if (!planned_.insert(graph.id("")).second) {
      return true;
    }
    std::optional<CaseSpec> spec = plan_graph(palette_.target(), selection_, graph);
    if (spec) {
      cases_.push_back(std::move(*spec));
    }
    return spec.has_value();
  }

  const Selection& selection_;
  PairFinder& finder_;
  Palette& palette_;
  std::vector<CaseSpec>& cases_;
  std::vector<Family> families_;
  Family hub_;
  std::set<std::string> planned_;
};

/// Rows that the usual opset lacks meet the hub at the first one that has them.
void add_rows_of_other_opsets(const Target& target, const Selection& selection,
                              const Palette& usual, std::vector<CaseSpec>& cases) {
  const std::vector<int> opsets = graph_opsets(target);
  std::set<const Row*> seen(usual.rows().begin(), usual.rows().end());
  for (const int opset : opsets) {
    PairFinder finder(target, usual.type(), opset, opsets);
    const auto is_new = [&](const Row& row) { return seen.insert(&row).second; };
    if (std::ranges::any_of(finder.palette().rows(),
                            [&](const Row* row) { return !seen.contains(row); })) {
      PairPlanner(selection, finder, cases).add_around_rows(is_new);
    }
  }
}

std::vector<CaseSpec> plan_pairs(const Target& target, const Selection& selection) {
  // At nightly, the share of the pairs of families that a type other than the first gets.
  constexpr size_t spacing_in_other_types = 4;
  constexpr int variations_at_full = 4;
  const std::vector<int> opsets = graph_opsets(target);
  const std::vector<CaseType> types = graph_types(target);
  std::vector<CaseSpec> cases;
  for (size_t i = 0; i < types.size(); ++i) {
    PairFinder finder(target, types[i], opsets.at(0), opsets);
    PairPlanner planner(selection, finder, cases);
    planner.add_around_families();
    if (selection.level == Level::smoke) {
      break;
    }
    const bool is_full = selection.level == Level::full;
    if (i == 0 || is_full) {
      planner.add_around_rows([](const Row&) { return true; });
      add_rows_of_other_opsets(target, selection, finder.palette(), cases);
    }
    planner.add_between_families(is_full ? variations_at_full : 1,
                                 i == 0 || is_full ? 1 : spacing_in_other_types);
  }
  return cases;
}

const bool registered = graph_sources().add({
    {"pair",
     {plan_pairs, [](const Target& target, const GraphSpec& graph,
                     uint64_t) { return draft_pair(target, graph); }}},
});

}  // namespace
}  // namespace opsweep
