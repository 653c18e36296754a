#include "conformance/cases/novelties.h"

#include <algorithm>

#include "conformance/cases/case_space.h"

namespace opsweep {
namespace {

const std::string optionals = "optionals";
const std::string sequences = "sequences";
const std::string new_opsets = "new_opsets";
const std::string open_sizes(name_of(Sizing::open));
const std::string empty_sizes(name_of(Sizing::empty));
const std::string low_bit_group = "low_bit";

/// The newest that the first release sent.
constexpr int familiar_opset = 27;

/// The first release sent sequences from one of ONNX's sequence operators to another, and no more.
bool carries_sequence(const Graph& graph, const Node& node) {
  const auto is_sequence = [&](const std::string& name) {
    return graph.values.contains(name) && graph.value(name).type.sequence_length;
  };
  const bool is_carrier = node.op == "If" || node.op == "Loop" || node.op == "Scan" ||
                          node.op == "SequenceMap" || node.op == "Identity";
  return is_carrier && (std::ranges::any_of(node.inputs, is_sequence) ||
                        std::ranges::any_of(node.outputs, is_sequence));
}

bool handles_optionals(const std::string& op) {
  return op == "Optional" || op == "OptionalGetElement" || op == "OptionalHasElement";
}

void add_novelties(const Graph& graph, Novelties& found) {
  const auto add_type = [&](DType type) {
    if (is_low_bit(type)) {
      found.emplace(name_of(type));
    }
  };
  for (const auto& [name, value] : graph.values) {
    add_type(value.type.dtype);
    if (value.type.quantisation) {
      add_type(value.type.quantisation->scale_type);
    }
  }
  for (const Node& node : graph.nodes) {
    if (handles_optionals(node.op)) {
      found.insert(optionals);
    }
    if (carries_sequence(graph, node)) {
      found.insert(sequences);
    }
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* body = std::get_if<Subgraph>(&attribute)) {
        add_novelties(*body->graph, found);
      }
    }
  }
}

Novelties named_by_ops(const Selection& selection) {
  std::vector<std::string> words;
  std::ranges::copy_if(selection.ops, std::back_inserter(words), names_novelties);
  return novelties_named(words);
}

}  // namespace

Novelties novelties_in(const Graph& graph) {
  Novelties found;
  add_novelties(graph, found);
  if (graph.opset > familiar_opset) {
    found.insert(new_opsets);
  }
  for (const std::string& name : graph.outputs) {
    if (const TensorType& type = graph.value(name).type; type.sizes >= Sizes::open) {
      found.insert(open_sizes);
    }
  }
  return found;
}

Novelties novelties_in(const Case& test) {
  Novelties found = novelties_in(test.graph);
  if (test.sizing != Sizing::fixed) {
    found.emplace(name_of(test.sizing));
  }
  if (test.is_graph()) {
    found.emplace(graphs_name);
  }
  return found;
}

std::vector<std::string> all_novelties() {
  std::vector<std::string> names{optionals,   sequences,  open_sizes,
                                 empty_sizes, new_opsets, std::string(graphs_name)};
  for (const DType type : types::low_bit.members()) {
    names.emplace_back(name_of(type));
  }
  return names;
}

bool names_novelties(const std::string& word) {
  return word == low_bit_group || std::ranges::count(all_novelties(), word) > 0;
}

Novelties novelties_named(const std::vector<std::string>& words) {
  Novelties named;
  for (const std::string& word : words) {
    if (!names_novelties(word)) {
      throw InputError("the device takes '{}', which is not one of {}, {}", word, low_bit_group,
                       fmt::join(all_novelties(), ", "));
    }
    if (word != low_bit_group) {
      named.insert(word);
      continue;
    }
    for (const DType type : types::low_bit.members()) {
      named.emplace(name_of(type));
    }
  }
  return named;
}

Novelties requested_novelties(const Target& target, const Selection& selection) {
  // Whoever names a model asks for all that is in it.
  Novelties requested =
      selection.model ? novelties_named(all_novelties()) : named_by_ops(selection);
  for (const Row& row : target.rows) {
    if (std::ranges::count(selection.ops, row.name) > 0) {
      CaseSpace space(target, row);
      if (space.probe(space.initial()) != nullptr) {
        requested.merge(novelties_in(space.draft(space.initial()).graph()));
      }
    }
  }
  return requested;
}

std::vector<std::string> withheld_from(const Novelties& taken, const Case& test) {
  std::vector<std::string> withheld;
  std::ranges::set_difference(novelties_in(test), taken, std::back_inserter(withheld));
  return withheld;
}

void select_by_novelties(const Target& target, const Selection& selection,
                         std::vector<CaseSpec>& cases) {
  Novelties named = named_by_ops(selection);
  named.erase(std::string(graphs_name));
  if (named.empty()) {
    return;
  }
  std::erase_if(cases, [&](const CaseSpec& spec) {
    if (spec.graph || named.contains(std::string(name_of(spec.usage.sizing)))) {
      return false;
    }
    const CaseSpace space(target, *spec.row);
    return std::ranges::none_of(novelties_in(space.draft(spec.params).graph()),
                                [&](const std::string& own) { return named.contains(own); });
  });
}

}  // namespace opsweep
