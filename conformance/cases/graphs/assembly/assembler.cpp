#include "conformance/cases/graphs/assembly/assembler.h"

#include <algorithm>
#include <ranges>

#include "conformance/cases/contents/fixed_encodings.h"
#include "conformance/cases/graphs/graph_data.h"
#include "core/links.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// Within these, a square is finite in float16, and a bias still shows beside a sum.
constexpr double largest_read_value = 64;
constexpr double least_read_value = 1.0 / 32;

/// Whether a device that takes graphs needs to know nothing else that is new.
bool is_plain_piece(const Draft& piece) {
  const auto is_plain = [](const auto& entry) {
    const TensorType& type = entry.second.type;
    const bool in_blocks = type.quantisation && type.quantisation->in_blocks();
    return type.is_tensor() && type.is_exact() && type.elements() > 0 &&
           (in_blocks || !is_low_bit(type.dtype));
  };
  return !piece.unusual() && std::ranges::all_of(piece.graph().values, is_plain);
}

bool takes_any_values(const Source& source) {
  const Domain any;
  return source.kind != OperandKind::parameter && !source.domain.binding &&
         source.domain.low == any.low && source.domain.high == any.high;
}

const Source& source_named(const Draft& piece, const std::string& name) {
  return *std::ranges::find(piece.sources(), name, &Source::name);
}

/// Whether another of its results would be as right, so that its readers' cannot be foretold.
bool has_many_results(const NodeView& node, size_t output) {
  const FloatKernel* kernel = float_kernels().find(node.node().op);
  return kernel != nullptr && kernel->objection && kernel->objection(node, output);
}

}  // namespace

Assembler::Assembler(Palette& palette, Values values) : palette_(&palette), values_(values) {
  draft_.graph.opset = palette.opset();
}

std::string Assembler::add_input(TensorType type) {
  Graph& graph = draft_.graph;
  const std::string name = graph.unused_name("x");
  graph.values[name] = {std::move(type)};
  draft_.sources.push_back({name});
  return graph.inputs.emplace_back(name);
}

void Assembler::expose(const std::string& name) {
  exposed_.push_back(name);
  list_outputs();
}

Placement Assembler::placement_of(const std::string& result) const {
  return palette_->target().judge({graph(), *graph().producer(result)}, draft_.options).documented;
}

bool Assembler::is_readable(const std::string& name) const {
  const Value& value = graph().value(name);
  const DType dtype = value.type.dtype;
  if (!value.type.quantisation && !is_float(dtype)) {
    return true;
  }
  const bool is_usual =
      value.type.quantisation
          ? dtype != DType::int32
          : dtype == palette_->type().dtype || dtype == DType::float32 || dtype == DType::float16;
  if (!is_usual || !value.data) {
    return is_usual;
  }
  const auto [low, high] = std::ranges::minmax(dequantise(*value.data).reals());
  const double largest = std::max(-low, high);
  return least_read_value <= largest && largest <= largest_read_value;
}

std::optional<std::string> Assembler::add(const Addition& addition) {
  Demand demand{.slot = addition.slot};
  for (const std::string& feed : addition.feeds) {
    demand.inputs.push_back(type_of(feed));
  }
  if (!addition.result_like.empty()) {
    demand.result = type_of(addition.result_like).shape;
  }
  const std::optional<Params>& params = palette_->fit(addition.setting, demand);
  if (!params) {
    return std::nullopt;
  }
  try {
    const Draft piece = addition.setting.space->draft(*params);
    Draft::require(is_plain_piece(piece));
    const size_t first_node = graph().nodes.size();
    Assembler next = *this;
    std::string result = next.splice(piece, addition);
    if (addition.placement) {
      next.wanted_[first_node + piece.subject_index()] = *addition.placement;
    }
    next.list_outputs();
    if (values_ == Values::trial) {
      next.try_values(first_node);
      next.check_placements();
    }
    *this = std::move(next);
    return result;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void Assembler::link(const Draft& piece, const std::string& own, const std::string& feed,
                     Renaming& names) {
  Graph& graph = draft_.graph;
  const Source& source = source_named(piece, own);
  Value& value = graph.value(feed);
  const TensorType& wanted = piece.graph().value(own).type;
  Draft::require(value.type.dtype == wanted.dtype && is_readable(feed));
  const bool is_linked = std::ranges::count(names, feed, &Renaming::value_type::second) > 0;
  if (!is_linked && graph.producer(feed) == nullptr && graph.consumers(feed).empty()) {
    value.type = wanted;
    Source& adopted = draft_.source(feed);
    adopted = source;
    adopted.name = feed;
  } else {
    // Its scales are another node's to choose.
    const auto encoding = piece.encodings().find(own);
    Draft::require(encoding == piece.encodings().end() ||
                   (!encoding->second.given && encoding->second.like.empty()));
    Draft::require(!value.data || suits(*value.data, source.domain));
  }
  names[own] = feed;
}

std::string Assembler::splice(const Draft& piece, const Addition& addition) {
  Graph& graph = draft_.graph;
  const Graph& part = piece.graph();
  Renaming names{{"", ""}};
  const std::vector<std::string> open = open_inputs(piece, &type_of(addition.feeds.at(0)));
  for (size_t i = 0; i < addition.feeds.size(); ++i) {
    link(piece, open.at(addition.slot + i), addition.feeds[i], names);
  }
  if (!addition.weights.empty()) {
    const std::string& own = piece.subject_view().node().inputs.at(1);
    Draft::require(part.value(own).type.shape == type_of(addition.weights).shape &&
                   part.value(own).type.dtype == type_of(addition.weights).dtype);
    names[own] = addition.weights;
  }
  const Renaming shared = names;
  for (const auto& [name, value] : part.values) {
    if (!shared.contains(name)) {
      // A draft's names are a letter for the tensor's role, and a number.
      graph.values[names[name] = graph.unused_name(name.substr(0, 1))] = value;
    }
  }
  const auto is_fresh = [&](const std::string& own) {
    const std::string& name = names.at(own);
    return graph.producer(name) == nullptr && graph.consumers(name).empty();
  };
  for (const std::string& name : part.inputs) {
    if (!shared.contains(name)) {
      graph.inputs.push_back(names.at(name));
    }
  }
  for (const Source& source : piece.sources()) {
    if (!shared.contains(source.name)) {
      draft_.sources.push_back(source);
      draft_.sources.back().name = names.at(source.name);
    }
    if (addition.domain && is_fresh(source.name) && takes_any_values(source)) {
      draft_.source(names.at(source.name)).domain = *addition.domain;
    }
  }
  for (auto [name, encoding] : demanded_encodings(piece)) {
    if (names.contains(name) && is_fresh(name)) {
      encoding.like = names.at(encoding.like);
      draft_.encodings.emplace(names.at(name), std::move(encoding));
    }
  }
  for (Node node : part.nodes) {
    node.name = fmt::format("{}_{}", public_name(node.op), graph.nodes.size());
    rename_reads(node, names);
    for (std::string& output : node.outputs) {
      output = names.at(output);
    }
    graph.nodes.push_back(std::move(node));
  }
  fix_encodings(palette_->target(), graph, draft_.encodings);
  draft_.options.insert(piece.options().begin(), piece.options().end());
  return names.at(part.outputs.at(0));
}

void Assembler::list_outputs() {
  Graph& graph = draft_.graph;
  const Links links(graph);
  std::vector<std::string> outputs;
  const auto is_exposed = [&](const std::string& name) {
    return std::ranges::count(exposed_, name) > 0;
  };
  // The last result comes first, as it would in a network.
  for (const Node& node : graph.nodes | std::views::reverse) {
    std::ranges::copy_if(node.outputs, std::back_inserter(outputs), [&](const std::string& name) {
      return !name.empty() && (links.readers(name).empty() || is_exposed(name));
    });
  }
  std::ranges::copy_if(graph.inputs, std::back_inserter(outputs), is_exposed);
  graph.outputs = std::move(outputs);
}

/// A limit may ask who reads a node's result, so a new node can move an earlier one.
void Assembler::check_placements() const {
  for (size_t i = 0; i < graph().nodes.size(); ++i) {
    const Placement documented =
        palette_->target().judge({graph(), graph().nodes[i]}, draft_.options).documented;
    Draft::require(wanted_.contains(i) ? documented == wanted_.at(i)
                                       : documented != Placement::refused);
  }
}

void Assembler::try_values(size_t first_node) {
  // The same for every seed, since these values decide what the graph is.
  Random random(first_node);
  for (const Node& node : graph().nodes | std::views::drop(first_node)) {
    fill_node(palette_->target(), DataSet::random, draft_, node, random);
    const NodeView view(graph(), node);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (view.has_output(i)) {
        const Tensor& values = graph().value(node.outputs[i]).data.value();
        Draft::require(suits(values, {}) && !is_dull(values) && !has_many_results(view, i));
      }
    }
  }
}

GraphDraft Assembler::finish() const {
  GraphDraft draft = draft_;
  for (const Source& source : draft.sources) {
    draft.graph.value(source.name).data.reset();
  }
  for (const Node& node : draft.graph.nodes) {
    for (const std::string& name : node.outputs) {
      if (!name.empty()) {
        draft.graph.value(name).data.reset();
      }
    }
  }
  return draft;
}

}  // namespace opsweep
