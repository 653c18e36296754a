#include "conformance/cases/usage/usage_cases.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "conformance/cases/usage/empty_sizes.h"
#include "conformance/cases/usage/sized_case.h"
#include "core/digest.h"

namespace opsweep {
namespace {

/// Two other sets of inputs find state that alternates between two buffers as well.
constexpr int inferences_of_an_operator = 4;
constexpr int inferences_of_a_graph = 3;
/// One in so many small cases has several inferences.
constexpr uint64_t operator_share = 48;
constexpr uint64_t graph_share = 12;
constexpr double small_case_cost = 6e4;
/// Enough elements for other inputs to give other outputs, at next to no cost.
constexpr double ideal_cost = 2000;
/// An open case grows to many times its first size.
constexpr double largest_sized_cost = 2e4;

/// How many of a row's cases are tried for a sizing, and how many variants that bring no new knob
/// are kept.
struct SizingEffort {
  size_t tried;
  int further;
  bool in_every_type;
};

constexpr std::array<SizingEffort, 3> sizing_efforts{
    {{8, 1, false}, {48, 8, true}, {200, 32, true}}};

bool is_runnable(const CaseSpec& spec) {
  return !spec.placement_only && spec.documented != Placement::refused;
}

bool has_ordinary_data(const CaseSpec& spec) {
  return spec.data == DataSet::random || spec.data == DataSet::contrast;
}

/// How many knobs stand out, other than the type and the sizes. The plainer a case, the likelier it
/// is that a device takes it.
int64_t oddities(const CaseSpace& space, const CaseSpec& spec) {
  int64_t count = 0;
  for (size_t i = CaseSpace::type_knob + 1; i < spec.params.size(); ++i) {
    const Knob& knob = space.knobs()[i];
    count += !knob.is_extent && spec.params[i] != knob.initial ? 1 : 0;
  }
  return count;
}

/// Collects the open and empty variants of one row's cases.
class SizedCases {
 public:
  SizedCases(const Target& target, Level level, const Row& row)
      : target_(target),
        space_(target, row),
        effort_(sizing_efforts.at(static_cast<size_t>(level))) {}

  std::vector<CaseSpec> from(std::vector<CaseSpec> cases) && {
    std::erase_if(cases, [](const CaseSpec& spec) {
      return !is_runnable(spec) || !has_ordinary_data(spec) || spec.cost > largest_sized_cost;
    });
    std::ranges::stable_sort(cases, {}, [&](const CaseSpec& spec) {
      return std::tuple(standing(spec.documented), spec.params[CaseSpace::type_knob],
                        oddities(space_, spec), changed_knobs(spec));
    });
    for (auto first = cases.begin(); first != cases.end();) {
      const auto last = std::find_if(first, cases.end(), [&](const CaseSpec& spec) {
        return spec.documented != first->documented || &spec.type() != &first->type();
      });
      if (first == cases.begin()) {
        try_several({first, last});
      } else if (effort_.in_every_type) {
        kinds_.clear();
        try_case(*first);
      }
      first = last;
    }
    return std::move(added_);
  }

 private:
  int64_t changed_knobs(const CaseSpec& spec) const {
    int64_t count = 0;
    for (size_t i = 0; i < spec.params.size(); ++i) {
      count += spec.params[i] != space_.knobs()[i].initial ? 1 : 0;
    }
    return count;
  }

  /// The plainest, and then a sample of those that differ from it in more than their sizes: half
  /// in the fewest ways, and half in any.
  void try_several(std::span<CaseSpec> cases) {
    try_case(cases.front());
    const int64_t least = oddities(space_, cases.front());
    const auto odd = std::ranges::find_if(
        cases, [&](const CaseSpec& spec) { return oddities(space_, spec) > least; });
    const std::span<CaseSpec> others(odd, cases.end());
    const auto by_hash = [](const CaseSpec& spec) { return hash_of(spec.id); };
    std::ranges::sort(others, {}, [&](const CaseSpec& spec) {
      return std::pair(oddities(space_, spec), by_hash(spec));
    });
    std::ranges::sort(others.subspan(std::min(others.size(), effort_.tried / 2)), {}, by_hash);
    further_ = {{Sizing::open, effort_.further}, {Sizing::empty, effort_.further}};
    // From the back, so that the further variants are of the odder cases.
    for (size_t i = std::min(others.size(), effort_.tried); i-- > 0;) {
      try_case(others[i]);
    }
    further_.clear();
  }

  void try_case(const CaseSpec& spec) {
    const FreeSizes free_sizes(space_, spec.params);
    std::vector<std::string> knobs = free_sizes.extents();
    std::erase_if(knobs,
                  [&](auto& knob) { return !free_sizes.grown(free_sizes.knob_named(knob)); });
    if (knobs.empty()) {
      return;
    }
    if (target_.allows_open_sizes) {
      bool is_new = false;
      for (const std::string& knob : knobs) {
        is_new = kinds_.insert({Sizing::open, knob}).second || is_new;
      }
      add(spec, Usage::of(Sizing::open, knobs), is_new);
    }
    if (target_.allows_empty_sizes) {
      try_empty(spec, free_sizes, knobs);
    }
  }

  /// The kinds are an empty first size, an empty later one, and a result that has elements.
  void try_empty(const CaseSpec& spec, const FreeSizes& free_sizes,
                 const std::vector<std::string>& knobs) {
    bool is_first = true;
    // The last knob is tried second, since kernels treat the innermost axis apart.
    std::vector<std::string> order = knobs;
    std::reverse(order.begin() + 1, order.end());
    for (const std::string& knob : order) {
      if (const std::optional<Graph> graph = emptied_graph(free_sizes, knob)) {
        const char* place = is_first ? "first" : "later";
        const char* kind = has_only_empty_outputs(*graph) ? place : "with results";
        const bool is_new = kinds_.insert({Sizing::empty, kind}).second;
        if (is_new || is_first) {
          add(spec, Usage::of(Sizing::empty, {knob}), is_new);
        }
        is_first = false;
      }
    }
  }

  void add(CaseSpec spec, Usage usage, bool is_new) {
    if (is_new || further_[usage.sizing]-- > 0) {
      added_.push_back(with_usage(space_, std::move(spec), std::move(usage)).value());
    }
  }

  const Target& target_;
  CaseSpace space_;
  SizingEffort effort_;
  /// What the variants so far have opened or emptied.
  std::set<std::pair<Sizing, std::string>> kinds_;
  std::map<Sizing, int> further_;
  std::vector<CaseSpec> added_;
};

}  // namespace

void add_inferences(const Target& target, std::vector<CaseSpec>& cases) {
  if (cases.empty()) {
    return;
  }
  const CaseSpace space(target, *cases.front().row);
  const auto unfitness = [&](const CaseSpec& spec) {
    return std::tuple(!has_ordinary_data(spec), spec.cost > small_case_cost, oddities(space, spec),
                      std::abs(std::log(spec.cost / ideal_cost)));
  };
  std::map<std::pair<std::string, Placement>, CaseSpec*> fittest;
  for (CaseSpec& spec : cases) {
    if (!is_runnable(spec)) {
      continue;
    }
    CaseSpec*& best = fittest[{spec.type().name, spec.documented}];
    if (best == nullptr || unfitness(spec) < unfitness(*best)) {
      best = &spec;
    }
    if (has_ordinary_data(spec) && spec.cost <= small_case_cost &&
        hash_of(spec.id) % operator_share == 0) {
      spec.usage.inferences = inferences_of_an_operator;
    }
  }
  for (const auto& [kind, spec] : fittest) {
    spec->usage.inferences = inferences_of_an_operator;
  }
}

void add_inferences_to_graphs(std::vector<CaseSpec>& cases) {
  for (CaseSpec& spec : cases) {
    if (spec.graph && is_runnable(spec) && spec.cost <= small_case_cost &&
        hash_of(spec.id) % graph_share == 0) {
      spec.usage.inferences = inferences_of_a_graph;
    }
  }
}

void add_sized_cases(const Target& target, Level level, std::vector<CaseSpec>& cases) {
  if (cases.empty() || !(target.allows_open_sizes || target.allows_empty_sizes) ||
      find_operator(cases.front().row->op).declared_only) {
    return;
  }
  std::ranges::move(SizedCases(target, level, *cases.front().row).from(cases),
                    std::back_inserter(cases));
}

}  // namespace opsweep
