// Builders do not say which knob sets which size, so fitting finds out by trying. It lists the
// sizes that are wanted, and takes them in order. For each one that is wrong it tries the likeliest
// changes of one knob, and keeps the first that mends it and leaves the earlier ones right.

#include "conformance/cases/graphs/assembly/setting.h"

#include <algorithm>
#include <array>

#include "conformance/cases/contents/settling.h"

namespace opsweep {
namespace {

using SizeList = std::vector<int64_t>;
/// A knob and a value for it.
using Move = std::pair<size_t, int64_t>;

/// The rank, then `rank` sizes, which are -1 if the shape has another rank.
void list_sizes(const Shape& shape, size_t rank, SizeList& sizes) {
  sizes.push_back(std::ssize(shape));
  for (size_t axis = 0; axis < rank; ++axis) {
    sizes.push_back(shape.size() == rank ? shape[axis] : -1);
  }
}

class SizeFitter {
 public:
  SizeFitter(const Setting& setting, const Demand& demand) : setting_(setting), demand_(demand) {
    for (const TensorType& input : demand.inputs) {
      rank_places_.insert(wanted_.size());
      list_sizes(input.shape, input.shape.size(), wanted_);
    }
    if (demand.result) {
      rank_places_.insert(wanted_.size());
      list_sizes(*demand.result, demand.result->size(), wanted_);
    }
  }

  std::optional<Params> fit() const {
    std::optional<State> state = state_at(setting_.params);
    for (size_t place = 0; state && place < wanted_.size(); ++place) {
      if (state->sizes[place] != wanted_[place]) {
        state = mended(*state, place);
      }
    }
    const auto is_kept = [&](size_t knob) { return state->params[knob] == setting_.params[knob]; };
    return state && std::ranges::all_of(setting_.fixed, is_kept) ? std::optional(state->params)
                                                                 : std::nullopt;
  }

 private:
  struct State {
    Params params;
    std::vector<bool> read;
    SizeList sizes;
  };

  std::optional<State> state_at(const Params& params) const {
    const std::optional<Draft> draft = setting_.draft(params);
    if (!draft) {
      return std::nullopt;
    }
    const std::vector<std::string> inputs = open_inputs(*draft, demand_.inputs.data());
    if (inputs.size() < demand_.slot + demand_.inputs.size()) {
      return std::nullopt;
    }
    State state{draft->params(), draft->read_knobs()};
    for (size_t i = 0; i < demand_.inputs.size(); ++i) {
      list_sizes(draft->shape_of(inputs[demand_.slot + i]), demand_.inputs[i].shape.size(),
                 state.sizes);
    }
    if (demand_.result) {
      list_sizes(draft->shape_of(draft->graph().outputs.at(0)), demand_.result->size(),
                 state.sizes);
    }
    return state;
  }

  /// The likeliest first: a size that is the knob's value, a multiple of it, a pad or a mask, and
  /// last a size that the knob adds to or takes from.
  std::vector<Move> moves(const State& state, size_t place) const {
    const int64_t actual = state.sizes[place];
    const int64_t wanted = wanted_[place];
    const bool is_rank = rank_places_.contains(place);
    const bool is_first_input = place <= demand_.inputs[0].shape.size();
    std::array<std::vector<Move>, 4> tiers;
    const Knobs& knobs = setting_.space->knobs();
    for (size_t i = CaseSpace::common_knobs; i < knobs.size(); ++i) {
      const Knob& knob = knobs[i];
      const int64_t value = state.params[i];
      if (!state.read[i] || !knob.choices.empty() || std::ranges::count(setting_.fixed, i) > 0) {
        continue;
      }
      if (knob.is_extent && !is_rank && actual > 0 && actual % value == 0 &&
          wanted % (actual / value) == 0) {
        tiers[value == actual ? 0 : 1].emplace_back(i, wanted / (actual / value));
      }
      if (!knob.is_extent && !is_rank && !is_first_input) {
        for (const int64_t listed : knob.listed()) {
          tiers[2].emplace_back(i, listed);
        }
      }
      if (knob.is_extent != is_rank) {
        tiers[3].emplace_back(i, value + wanted - actual);
        tiers[3].emplace_back(i, value - wanted + actual);
      }
    }
    std::vector<Move> all;
    for (const std::vector<Move>& tier : tiers) {
      std::ranges::copy_if(tier, std::back_inserter(all), [&](const Move& move) {
        const auto& [knob, value] = move;
        return value != state.params[knob] && knobs[knob].least <= value &&
               value <= knobs[knob].most;
      });
    }
    return all;
  }

  std::optional<State> mended(const State& state, size_t place) const {
    for (const auto& [knob, value] : moves(state, place)) {
      Params params = state.params;
      params[knob] = value;
      if (std::optional<State> next = state_at(params);
          next && std::equal(wanted_.begin(), wanted_.begin() + place + 1, next->sizes.begin())) {
        return next;
      }
    }
    return std::nullopt;
  }

  const Setting& setting_;
  const Demand& demand_;
  SizeList wanted_;
  std::set<size_t> rank_places_;
};

/// Whether the change only resizes what the node reads, or adds a neighbour to it.
bool changes_surroundings(const Draft& before, const Draft& after, const Knob& knob,
                          int64_t value) {
  const std::vector<std::string> was = open_inputs(before);
  const std::vector<std::string> is = open_inputs(after);
  if (is.empty() || was.empty() || after.graph().nodes.size() != before.graph().nodes.size()) {
    return true;
  }
  const Shape& shape = after.shape_of(is[0]);
  const Shape& earlier = before.shape_of(was[0]);
  return shape.size() != earlier.size() ||
         (knob.is_extent && shape != earlier && std::ranges::count(shape, value) > 0);
}

}  // namespace

std::optional<Draft> Setting::draft(const Params& with) const {
  try {
    Draft built = space->draft(with);
    // The list says nothing of a node that lies outside the `matches` of every row.
    if (row().matches && space->target().row_for(built.subject_view()) == nullptr) {
      return std::nullopt;
    }
    return built;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Setting Setting::with(const GraphKnobs& changes) const {
  Setting changed = *this;
  const Knobs& knobs = space->knobs();
  for (const auto& [name, word] : changes) {
    const auto knob = std::ranges::find(knobs, name, &Knob::name);
    const std::optional<int64_t> value = knob == knobs.end() ? std::nullopt : knob->parse(word);
    if (!value) {
      throw InputError("{} has no case with {}={}", row().key, name, word);
    }
    changed.params[changed.fixed.emplace_back(knob - knobs.begin())] = *value;
  }
  return changed;
}

GraphKnobs Setting::random_changes(int count, Random& random) const {
  const Knobs& knobs = space->knobs();
  GraphKnobs changes;
  std::optional<Draft> now = count > 0 ? draft(params) : std::nullopt;
  // A graph's scales follow from its values.
  const Knobs contents = now ? content_knobs(now->target(), row()) : Knobs();
  for (int tries = 3 * count; now && tries > 0 && std::ssize(changes) < count; --tries) {
    std::vector<size_t> open;
    for (size_t i = CaseSpace::opset_knob + 1; i < knobs.size(); ++i) {
      if (now->read_knobs()[i] && !knobs[i].interior.empty() && !changes.contains(knobs[i].name) &&
          std::ranges::count(contents, knobs[i].name, &Knob::name) == 0) {
        open.push_back(i);
      }
    }
    if (open.empty()) {
      break;
    }
    const size_t knob = random.pick(open);
    const int64_t value = random.pick(knobs[knob].interior);
    Params changed = now->params();
    changed[knob] = value;
    std::optional<Draft> next = value == params[knob] ? std::nullopt : draft(changed);
    if (next && next->params()[knob] == value &&
        !changes_surroundings(*now, *next, knobs[knob], value)) {
      changes[knobs[knob].name] = knobs[knob].spell(value);
      now = std::move(next);
    }
  }
  return changes;
}

std::vector<std::string> open_inputs(const Draft& draft, const TensorType* type) {
  std::vector<std::string> names;
  for (const Source& source : draft.sources()) {
    const Value& value = draft.graph().value(source.name);
    const bool is_computed = source.kind == OperandKind::data ||
                             source.kind == OperandKind::weights ||
                             value.type.dtype == DType::boolean;
    const bool is_alike =
        type == nullptr || (type->dtype == value.type.dtype &&
                            type->quantisation.has_value() == value.type.quantisation.has_value());
    if (!value.constant && !source.fill && is_computed && is_alike) {
      names.push_back(source.name);
    }
  }
  return names;
}

std::optional<Params> fit_sizes(const Setting& setting, const Demand& demand) {
  return SizeFitter(setting, demand).fit();
}

}  // namespace opsweep
