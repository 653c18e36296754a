#include "conformance/cases/graphs/assembly/grower.h"

#include <algorithm>

#include "conformance/cases/everyday/layers.h"
#include "conformance/cases/graphs/assembly/graph_knobs.h"
#include "conformance/cases/graphs/graph_source.h"
#include "core/digest.h"

namespace opsweep {
namespace {

/// A result of fewer elements could be right by chance, and most windows would not fit it.
constexpr int64_t fewest_elements = 24;
constexpr int64_t most_elements = 2500;
constexpr double largest_node_cost = 3e4;
constexpr int tries_for_a_node = 60;
/// A real stack refuses a whole graph for one rare operator, and its other nodes then go untested.
constexpr double share_of_used_rows_only = 2.0 / 3;

Shape cut_down(Shape shape) {
  constexpr int64_t longest = 64;
  constexpr int64_t stand_in = 6;
  std::ranges::replace_if(shape, [](int64_t size) { return size > longest; }, stand_in);
  return shape;
}

bool can_join(const Operator& op) {
  const auto maps = std::ranges::count_if(op.operands, [](const Operand& operand) {
    return operand.arity != Arity::optional &&
           (operand.kind == OperandKind::data || operand.kind == OperandKind::weights);
  });
  return maps > 1 || std::ranges::count(op.operands, Arity::variadic, &Operand::arity) > 0;
}

/// A vendor's own layers are there because networks use them.
bool is_used_by_networks(const Row& row) {
  return !find_operator(row.op).domain.empty() || !harvested_layers(row.op).empty();
}

bool could_grant(const Row& row, const Wish& wish) {
  const Operator& op = find_operator(row.op);
  const bool has_column = wish.placement == Placement::fallback
                              ? row.fallback.has_value()
                              : !wish.placement || row.best() == wish.placement;
  return has_column && (wish.feeds.size() == 1 || can_join(op)) &&
         (wish.role != Wish::Role::product || op.weight_axis) &&
         (wish.role != Wish::Role::movement || op.effect == Effect::moves);
}

}  // namespace

Grower::Grower(const Target& target, const GraphSpec& graph)
    : palette_(target, graph.type, opset_of(target, graph)),
      assembler_(palette_, Assembler::Values::trial),
      random_(hash_of(graph.id(""))),
      input_(input_shape_of(graph)),
      small_input_(cut_down(input_)),
      keeps_to_used_rows_(random_.chance(share_of_used_rows_only) &&
                          std::ranges::any_of(palette_.rows(), [](const Row* row) {
                            return is_used_by_networks(*row);
                          })) {}

std::string Grower::add_input() {
  history_.emplace_back();
  return assembler_.add_input(palette_.tensor(small_input_));
}

void Grower::expose(const std::string& name) {
  history_.emplace_back(name);
  assembler_.expose(name);
}

/// Half the time each row is as likely as another, which favours the many elementwise functions of
/// networks. Otherwise each family is.
const Row* Grower::draw_row(const Wish& wish) {
  const bool by_row = random_.chance(0.5);
  std::vector<const Row*> rows;
  for (std::vector<const Row*> family : palette_.families()) {
    std::erase_if(family, [&](const Row* row) {
      return !could_grant(*row, wish) || (keeps_to_used_rows_ && !is_used_by_networks(*row));
    });
    if (by_row) {
      rows.insert(rows.end(), family.begin(), family.end());
    } else if (!family.empty()) {
      rows.push_back(random_.pick(family));
    }
  }
  return rows.empty() ? nullptr : random_.pick(rows);
}

std::optional<std::string> Grower::add(const Addition& addition) {
  Assembler next = assembler_;
  std::optional<std::string> result = next.add(addition);
  if (!result) {
    return std::nullopt;
  }
  const TensorType& type = next.type_of(*result);
  const bool is_real = type.quantisation || is_float(type.dtype);
  if (!is_real || type.elements() < fewest_elements || type.elements() > most_elements ||
      !next.is_readable(*result) ||
      cost_of_graph(next.graph()) > cost_of_graph(assembler_.graph()) + largest_node_cost) {
    return std::nullopt;
  }
  assembler_ = std::move(next);
  history_.emplace_back(addition);
  made_by_.emplace(*result, addition);
  return result;
}

std::optional<std::string> Grower::try_to_grow(const Wish& wish) {
  constexpr int most_changes = 3;
  const TensorType input = assembler_.type_of(wish.feeds.at(0));
  for (int tried = 0; tried < tries_for_a_node; ++tried) {
    const Row* row = draw_row(wish);
    if (row == nullptr) {
      break;
    }
    const Palette::Base* base = palette_.base_reading(*row, input);
    if (base == nullptr || open_inputs(base->draft, &input).size() < wish.feeds.size() ||
        (wish.placement == Placement::native && base->documented != Placement::native)) {
      continue;
    }
    const auto changes = static_cast<int>(random_.integer(0, most_changes));
    if (std::optional<std::string> result =
            add({.setting = base->setting.with(base->setting.random_changes(changes, random_)),
                 .feeds = wish.feeds,
                 .result_like = wish.keeps_shape ? wish.feeds[0] : "",
                 .placement = wish.placement})) {
      return result;
    }
  }
  return std::nullopt;
}

std::string Grower::grow(const Wish& wish) {
  std::optional<std::string> result = try_to_grow(wish);
  if (!result) {
    throw InputError("no row of {} was found for a node of the graph", palette_.target().name);
  }
  return *result;
}

std::string Grower::grow_twin(const std::string& result, const std::string& feed) {
  Addition twin = made_by_.at(result);
  twin.feeds = {feed};
  twin.weights = assembler_.graph().producer(result)->inputs.at(1);
  std::optional<std::string> second = add(twin);
  if (!second) {
    throw InputError("no second node can share the weights '{}'", twin.weights);
  }
  return *second;
}

GraphDraft Grower::finish() {
  if (input_ == small_input_) {
    return assembler_.finish();
  }
  Assembler large(palette_, Assembler::Values::none);
  for (const auto& event : history_) {
    if (const auto* exposed = std::get_if<std::string>(&event)) {
      large.expose(*exposed);
    } else if (const auto* addition = std::get_if<Addition>(&event)) {
      // Names follow from the order of the nodes and from how many operands each has.
      const auto is_known = [&](const std::string& feed) {
        return large.graph().values.contains(feed);
      };
      if (!std::ranges::all_of(addition->feeds, is_known) || !large.add(*addition)) {
        throw InputError("{} does not fit the graph at its full size", addition->setting.row().key);
      }
    } else {
      large.add_input(palette_.tensor(input_));
    }
  }
  return large.finish();
}

GraphSpec grown_spec(std::string source, std::string name, const CaseType& type,
                     const Selection& selection) {
  GraphSpec graph{.source = std::move(source), .name = std::move(name), .type = type};
  if (selection.seed != 0) {
    graph.knobs["seed"] = std::to_string(selection.seed);
  }
  return graph;
}

}  // namespace opsweep
