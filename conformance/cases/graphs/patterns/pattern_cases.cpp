// Which variants of each pattern run. All start from the pattern's base: its initial knobs, in the
// first type and opset in which the backend takes it, or else its fallback. Every level has the
// base and some near misses. Higher ones add each choice of each knob, each type and each opset
// alone, and then mixtures.

#include <algorithm>
#include <ranges>

#include "conformance/cases/graphs/patterns/library.h"
#include "conformance/cases/graphs/patterns/near_misses.h"
#include "conformance/cases/graphs/patterns/variants.h"
#include "conformance/targets/patterns/pattern_reader.h"
#include "core/digest.h"

namespace opsweep {
namespace {

/// Compilers match operators by version, and their rewrites lag behind the standard. Exporters have
/// long stayed at or below this opset, so there the rewrites are surest to fire.
constexpr int exporters_opset = 17;

/// Sizes from `least_equal_size` on are lengths of axes. Smaller ones are strides, kernels and
/// such.
constexpr double least_equal_size = 4;
constexpr std::string_view equal_size = "8";

struct Effort {
  /// How many values each kind of near miss is made at.
  size_t sites;
  int mixtures;
};

Effort effort_at(Level level) {
  return level == Level::full ? Effort{GraphPattern::most_nodes, 100} : Effort{2, 6};
}

class PatternPlanner {
 public:
  PatternPlanner(const Target& target, const Selection& selection, const GraphPattern& pattern,
                 const std::vector<CaseType>& usual_types)
      : target_(target),
        selection_(selection),
        pattern_(pattern),
        is_own_(is_own_pattern(target, pattern.name)),
        types_(pattern.types.empty() ? usual_types : listed_types(usual_types)),
        random_(hash_of(pattern.name)) {}

  std::vector<CaseSpec> plan() && {
    if (!add_base()) {
      return {};
    }
    if (selection_.level == Level::smoke && !is_own_) {
      add_few_near_misses();
      return std::move(cases_);
    }
    add_near_misses();
    add_single_changes();
    if (selection_.level != Level::smoke) {
      add_mixtures();
    }
    return std::move(cases_);
  }

 private:
  /// The usual ones first. In any other, a target that quantises would only test its fallback.
  std::vector<CaseType> listed_types(const std::vector<CaseType>& usual) const {
    std::vector<CaseType> types;
    std::ranges::copy_if(usual, std::back_inserter(types), [&](const CaseType& type) {
      return std::ranges::count(pattern_.types, type.name) > 0;
    });
    for (const std::string& name : pattern_.types) {
      if ((is_own_ || target_.quantised_types.empty()) &&
          std::ranges::count(types, name, &CaseType::name) == 0) {
        types.push_back(case_type_named(target_, name));
      }
    }
    return types;
  }

  /// A vendor's layer would pass as its parts on a target that has never heard of it.
  bool is_foreign(const Graph& graph) const {
    return std::ranges::any_of(graph.nodes, [&](const Node& node) {
      return !find_operator(node.op).domain.empty() &&
             std::ranges::count(target_.rows, node.op, &Row::op) == 0;
    });
  }

  GraphSpec at_opset(GraphSpec spec, int opset) const {
    spec.knobs.erase(std::string(opset_knob));
    if (opset != target_.opsets.front()) {
      spec.knobs.emplace(opset_knob, std::to_string(opset));
    }
    return spec;
  }

  /// Without the knobs that make no difference, so that one graph has one id.
  GraphSpec canonical(GraphSpec spec) const {
    const std::set<std::string> read = expand_knobs(pattern_, spec.knobs).read;
    for (const PatternKnob& knob : pattern_.knobs) {
      const std::string& initial = knob.choices.front().label;
      if (!read.contains(knob.name) || spec.word(knob.name, initial) == initial) {
        spec.knobs.erase(knob.name);
      }
    }
    return spec;
  }

  /// False if the variant is invalid, or the list does not support it.
  bool add(const GraphSpec& wanted, DataSet data = DataSet::random) {
    try {
      const GraphSpec spec = canonical(wanted);
      if (ids_.contains(spec.id(name_of(data)))) {
        return true;
      }
      std::optional<CaseSpec> planned = plan_graph(target_, selection_, spec, data);
      if (!planned) {
        return false;
      }
      const PatternGraph variant = variant_of(target_, pattern_, spec.knobs);
      if (is_foreign(variant.graph) || !stays_defined(target_, spec.type, variant)) {
        return false;
      }
      ids_.insert(spec.id(name_of(data)));
      cases_.push_back(std::move(*planned));
      return true;
    } catch (const InputError&) {
      return false;
    }
  }

  /// The order in which the base tries the opsets.
  std::vector<int> opsets_by_preference() const {
    std::vector<int> opsets = opsets_;
    if (opsets.front() > exporters_opset) {
      std::ranges::stable_partition(opsets, [](int opset) { return opset <= exporters_opset; });
    }
    return opsets;
  }

  bool is_native(const GraphSpec& spec) const {
    const std::optional<CaseSpec> planned = plan_graph(target_, selection_, spec);
    return planned && planned->documented == Placement::native;
  }

  bool add_base() {
    const GraphText written = written_graph(target_, pattern_, {});
    if (!is_own_ && is_foreign(written.graph)) {
      return false;
    }
    opsets_ = opsets_to_sweep(target_, written.graph);
    std::vector<GraphSpec> candidates;
    for (const CaseType& type : types_) {
      for (const int opset : opsets_by_preference()) {
        candidates.push_back(at_opset(
            {.source = std::string(pattern_source), .name = pattern_.name, .type = type}, opset));
      }
    }
    for (const bool must_be_native : {true, false}) {
      for (const GraphSpec& candidate : candidates) {
        if ((!must_be_native || is_native(candidate)) && add(candidate)) {
          base_ = candidate;
          return true;
        }
      }
    }
    if (is_own_) {
      add_whatever_the_list_says(candidates);
    }
    return is_own_;
  }

  /// A user's pattern never goes without a case in silence.
  void add_whatever_the_list_says(const std::vector<GraphSpec>& candidates) {
    std::string objection = "the target has no type for graphs";
    for (const GraphSpec& candidate : candidates | std::views::reverse) {
      try {
        cases_ = {demanded_case(candidate)};
        ids_ = {cases_.front().id};
        base_ = candidate;
      } catch (const InputError& error) {
        objection = error.what();
      }
    }
    if (cases_.empty()) {
      throw InputError("{}: the pattern {} has no case: {}", pattern_.place, pattern_.name,
                       objection);
    }
  }

  /// Throws InputError if it is invalid, or its values are undefined.
  CaseSpec demanded_case(const GraphSpec& spec) const {
    CaseSpec planned = spec_of_graph(target_, selection_, spec);
    if (!stays_defined(target_, spec.type, variant_of(target_, pattern_, spec.knobs))) {
      throw InputError(
          "a result is empty, or a value leaves its operator's domain; `ranges` can narrow the "
          "data");
    }
    return planned;
  }

  /// Nor does a choice or a type that the user has listed.
  void add_as_listed(const GraphSpec& wanted, const std::string& what) {
    try {
      cases_.push_back(demanded_case(canonical(wanted)));
      ids_.insert(cases_.back().id);
    } catch (const InputError& error) {
      throw InputError("{}: the pattern {} has no case with {}: {}", pattern_.place, pattern_.name,
                       what, error.what());
    }
  }

  static GraphSpec with(GraphSpec spec, std::string_view knob, std::string label) {
    spec.knobs[std::string(knob)] = std::move(label);
    return spec;
  }

  GraphSpec with_equal_sizes(GraphSpec spec) const {
    for (const PatternKnob& knob : pattern_.knobs) {
      if (knob.is_size() && *knob.choices.front().value.number() >= least_equal_size) {
        spec.knobs[knob.name] = equal_size;
      }
    }
    return spec;
  }

  std::optional<PatternGraph> try_variant(const GraphSpec& spec) const {
    try {
      return variant_of(target_, pattern_, spec.knobs);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  /// Adds up to `most` near misses of one kind: the first site, and then others by chance.
  size_t add_near_misses(const GraphSpec& plain, const NearMiss& kind, size_t most) {
    const GraphSpec equal = with_equal_sizes(plain);
    const GraphSpec& spec = kind.wants_equal_sizes && try_variant(equal) ? equal : plain;
    const std::optional<PatternGraph> variant = try_variant(spec);
    std::vector<std::string> sites =
        variant ? sites_of(kind, target_, *variant) : std::vector<std::string>();
    size_t added = 0;
    while (!sites.empty() && added < most) {
      const auto site =
          sites.begin() + (added == 0 ? 0 : random_.integer(0, std::ssize(sites) - 1));
      added += add(with(spec, near_miss_knob, kind.label(*site))) ? 1 : 0;
      sites.erase(site);
    }
    return added;
  }

  const NearMiss& any_kind() {
    return near_misses()[random_.integer(0, std::ssize(near_misses()) - 1)];
  }

  /// The commonest faults of a fusion are to overlook a second reader, and an output. One other
  /// kind goes with them.
  void add_few_near_misses() {
    for (const NearMiss& kind : near_misses().first(2)) {
      add_near_misses(base_, kind, 1);
    }
    const size_t wanted = cases_.size() + 1;
    const size_t kinds = near_misses().size();
    const auto first = static_cast<size_t>(random_.integer(0, std::ssize(near_misses()) - 1));
    for (size_t tried = 0; tried < kinds && cases_.size() < wanted; ++tried) {
      add_near_misses(base_, near_misses()[(first + tried) % kinds], 1);
    }
  }

  void add_near_misses() {
    // A case of a lower level stays in the higher ones.
    if (!is_own_) {
      add_few_near_misses();
    }
    const size_t sites = effort_at(is_own_ ? Level::full : selection_.level).sites;
    for (const NearMiss& kind : near_misses()) {
      add_near_misses(base_, kind, sites);
    }
  }

  /// At the base's opset, or else at the first that has the operator which the choice names.
  void add_choice(const PatternKnob& knob, const PatternKnob::Choice& choice) {
    const GraphSpec spec = with(base_, knob.name, choice.label);
    if (add(spec)) {
      return;
    }
    const Graph written = written_graph(target_, pattern_, {{knob.name, choice.label}}).graph;
    for (const int opset : opsets_to_sweep(target_, written)) {
      if (add(at_opset(spec, opset))) {
        return;
      }
    }
    if (is_own_) {
      add_as_listed(spec, fmt::format("{}={}", knob.name, choice.label));
    }
  }

  void add_single_changes() {
    for (const PatternKnob& knob : pattern_.knobs) {
      for (const PatternKnob::Choice& choice : knob.choices) {
        add_choice(knob, choice);
      }
    }
    for (const int opset : opsets_) {
      add(at_opset(base_, opset));
    }
    for (const CaseType& type : types_) {
      GraphSpec spec = base_;
      spec.type = type;
      if (!add(spec) && is_own_ && !pattern_.types.empty()) {
        add_as_listed(spec, "the type " + type.name);
      }
    }
  }

  GraphSpec any_mixture() {
    GraphSpec spec = at_opset(base_, random_.pick(opsets_));
    spec.type = random_.chance(0.5) ? base_.type : random_.pick(types_);
    for (const PatternKnob& knob : pattern_.knobs) {
      if (random_.chance(0.5)) {
        spec.knobs[knob.name] = random_.pick(knob.choices).label;
      }
    }
    return spec;
  }

  /// Several knobs at once, every second time with a near miss too. These follow the seed.
  void add_mixtures() {
    constexpr int tries_for_each = 4;
    random_ = Random(hash_of(pattern_.name, selection_.seed));
    const int mixtures = effort_at(selection_.level).mixtures;
    const size_t wanted = cases_.size() + mixtures;
    for (int tried = 0; tried < tries_for_each * mixtures && cases_.size() < wanted; ++tried) {
      const GraphSpec spec = any_mixture();
      if (cases_.size() % 2 == 0) {
        add(spec);
        continue;
      }
      for (int kinds = 0; kinds < tries_for_each; ++kinds) {
        if (add_near_misses(spec, any_kind(), 1) > 0) {
          break;
        }
      }
    }
  }

  const Target& target_;
  const Selection& selection_;
  const GraphPattern& pattern_;
  bool is_own_;
  std::vector<CaseType> types_;
  Random random_;
  std::vector<int> opsets_;
  GraphSpec base_;
  std::set<std::string> ids_;
  std::vector<CaseSpec> cases_;
};

/// False if the filter, up to its first wildcard, rules out all the pattern's ids.
bool may_match(const std::string& filter, const GraphPattern& pattern) {
  const std::string fixed = filter.substr(0, filter.find_first_of("*?[\\"));
  const std::string start = fmt::format("{}/{}/{}/", graphs_name, pattern_source, pattern.name);
  return start.starts_with(fixed) || fixed.starts_with(start);
}

std::vector<CaseSpec> plan_patterns(const Target& target, const Selection& selection) {
  const std::vector<CaseType> types = graph_types(target);
  std::vector<CaseSpec> cases;
  for (const GraphPattern* pattern : patterns_of(target)) {
    if (may_match(selection.filter, *pattern)) {
      std::ranges::move(PatternPlanner(target, selection, *pattern, types).plan(),
                        std::back_inserter(cases));
    }
  }
  return cases;
}

GraphDraft draft_pattern_case(const Target& target, const GraphSpec& spec, uint64_t /*seed*/) {
  return draft_of_pattern(target, spec.type,
                          variant_of(target, find_pattern(target, spec.name), spec.knobs));
}

const bool registered = graph_sources().add({
    {std::string(pattern_source), {plan_patterns, draft_pattern_case}},
});

}  // namespace
}  // namespace opsweep
