#include "conformance/cases/graphs/assembly/palette.h"

#include <algorithm>
#include <array>

namespace opsweep {
namespace {

/// Whether its results are a function of its inputs' values, and of sizes that are known.
bool can_be_chained(const Row& row, const Operator& op) {
  return row.best() != Placement::refused && op.effect != Effect::constant && !op.declared_only &&
         !op.structural && !op.random && !op.data_dependent_shape && !op.reads_only_shapes;
}

/// The place of the newest of the row's opsets at which the operator means what it does at `opset`.
std::optional<int64_t> opset_choice(const Row& row, const Operator& op, int opset) {
  std::optional<int64_t> best;
  for (int64_t i = 0; i < std::ssize(row.opsets); ++i) {
    const int own = row.opsets[i];
    const bool changed = std::ranges::any_of(
        op.versions, [&](int version) { return own < version && version <= opset; });
    // The versions of another domain's operator say nothing about the standard's opsets.
    const bool is_same = op.domain.empty() ? own <= opset && !changed : own == opset;
    if (is_same && (!best || own > row.opsets[*best])) {
      best = i;
    }
  }
  return best;
}

int unmet_rules(const Row& row, const Column& column, const Probe& probe) {
  const auto unmet = std::ranges::count_if(
      column.rules, [&](const Rule& rule) { return !rule.is_met(probe.facts); });
  // Being this row's node comes before any of its limits.
  return static_cast<int>(unmet + (probe.matches ? 0 : std::ssize(row.features) + 1));
}

/// Changes one knob at a time to a listed value, for as long as that meets more rules. Unlike the
/// solver, it keeps the type, the opset and ordinary sizes. Null if some rule stays unmet.
ProbePtr accepted_by(CaseSpace& space, const Column& column, ProbePtr probe) {
  const auto unmet = [&](const ProbePtr& one) { return unmet_rules(space.row(), column, *one); };
  const auto improved = [&]() -> ProbePtr {
    for (size_t i = CaseSpace::common_knobs; i < space.knobs().size(); ++i) {
      for (const int64_t value : probe->read[i] ? space.knobs()[i].interior : Params()) {
        if (ProbePtr next = space.probe(probe->params, i, value);
            next != nullptr && !next->unusual && unmet(next) < unmet(probe)) {
          return next;
        }
      }
    }
    return nullptr;
  };
  while (probe != nullptr && unmet(probe) > 0) {
    probe = improved();
  }
  return probe;
}

bool computes_on_reals(const Row& row) {
  return std::ranges::any_of(row.types, [](const CaseType& type) { return is_float(type.dtype); });
}

/// Whether sums or products of integers may overflow, which the standard leaves open.
bool may_overflow(const Palette::Base& base) {
  const NodeView node = base.draft.subject_view();
  const CaseType& type = base.draft.type();
  return !type.quantised && types::integers.contains(type.dtype) &&
         node.op().effect == Effect::computes && computes_on_reals(base.setting.row()) &&
         node.has_output(0) && node.output().dtype == type.dtype;
}

}  // namespace

std::vector<int> graph_opsets(const Target& target) {
  // Most runtimes read the first, and devices get none after the second unless they ask.
  constexpr int widely_read = 21;
  constexpr int newest = 27;
  constexpr double least_share = 0.8;
  std::map<int, int, std::greater<>> rows_at;
  for (const Row& row : target.rows) {
    for (const int opset : row.opsets) {
      rows_at[opset] = 0;
    }
  }
  int most = 0;
  for (const Row& row : target.rows) {
    const Operator& op = find_operator(row.op);
    for (auto& [opset, count] : rows_at) {
      count += opset <= newest && opset_choice(row, op, opset) ? 1 : 0;
      most = std::max(most, count);
    }
  }
  std::vector<int> opsets;
  for (const auto& [opset, count] : rows_at) {
    if (count >= least_share * most) {
      opsets.push_back(opset);
    }
  }
  std::ranges::stable_partition(opsets, [](int opset) { return opset == widely_read; });
  return opsets;
}

Palette::Palette(const Target& target, CaseType type, int opset)
    : target_(target), type_(std::move(type)), opset_(opset) {
  std::map<std::string_view, size_t> places;
  for (const Row& row : target.rows) {
    const Operator& op = find_operator(row.op);
    if (can_be_chained(row, op) && opset_choice(row, op, opset)) {
      rows_.push_back(&row);
      const size_t place = places.emplace(row.builder, families_.size()).first->second;
      families_.resize(places.size());
      families_[place].push_back(&row);
    }
  }
}

TensorType Palette::tensor(Shape shape) const {
  return {type_.dtype, std::move(shape),
          type_.quantised ? std::optional(Quantisation()) : std::nullopt};
}

const Palette::Base* Palette::base_in(const Row& row, const std::string& type) {
  const auto [entry, is_new] = bases_.try_emplace({&row, type});
  const auto own = std::ranges::find(row.types, type, &CaseType::name);
  if (is_new && own != row.types.end() && std::ranges::count(rows_, &row) > 0) {
    CaseSpace& space = spaces_.try_emplace(&row, target_, row).first->second;
    Params params = space.initial();
    params[CaseSpace::type_knob] = own - row.types.begin();
    params[CaseSpace::opset_knob] = opset_choice(row, find_operator(row.op), opset_).value();
    for (const std::optional<Column>* column : {&row.backend, &row.fallback}) {
      if (const ProbePtr probe =
              *column ? accepted_by(space, **column, space.probe(params)) : nullptr) {
        entry->second = {{&space, probe->params}, space.draft(probe->params), probe->documented};
        break;
      }
    }
  }
  return entry->second ? &*entry->second : nullptr;
}

const Palette::Base* Palette::base(const Row& row) {
  return base_in(row, computes_on_reals(row) || row.types.empty() ? type_.name : row.types[0].name);
}

const Palette::Base* Palette::base_reading(const Row& row, const TensorType& input) {
  const auto reads_it = [&](const Base* base) {
    return base != nullptr && !open_inputs(base->draft, &input).empty() && !may_overflow(*base);
  };
  if (const Base* usual = base(row); reads_it(usual)) {
    return usual;
  }
  for (const CaseType& type : row.types) {
    if (type.dtype == input.dtype && type.quantised == input.quantisation.has_value()) {
      const Base* other = base_in(row, type.name);
      return reads_it(other) ? other : nullptr;
    }
  }
  return nullptr;
}

const std::optional<Params>& Palette::fit(const Setting& setting, const Demand& demand) {
  std::vector<int64_t> key = setting.params;
  const auto add_list = [&](const auto& list) {
    key.push_back(std::ssize(list));
    key.insert(key.end(), list.begin(), list.end());
  };
  add_list(setting.fixed);
  add_list(std::array<size_t, 3>{demand.slot, demand.inputs.size(),
                                 static_cast<size_t>(demand.inputs.at(0).dtype)});
  for (const TensorType& input : demand.inputs) {
    add_list(input.shape);
  }
  if (demand.result) {
    add_list(*demand.result);
  }
  const auto [entry, is_new] = fits_.try_emplace({&setting.row(), std::move(key)});
  if (is_new) {
    entry->second = fit_sizes(setting, demand);
  }
  return entry->second;
}

}  // namespace opsweep
