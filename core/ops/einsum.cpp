#include "core/ops/einsum.h"

#include <algorithm>
#include <map>

namespace opsweep {
namespace {

/// A letter's code, or for an axis under an ellipsis its place from the ellipsis's end, below 0.
using Labels = std::vector<int64_t>;

constexpr std::string_view ellipsis = "...";

int64_t letter_count(std::string_view term) {
  return std::ssize(term) - (term.find(ellipsis) == std::string_view::npos ? 0 : 3);
}

Labels labels_of(const NodeView& node, std::string_view term, int64_t hidden_axes) {
  Labels labels;
  const size_t dots = term.find(ellipsis);
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == dots) {
      for (int64_t place = -hidden_axes; place < 0; ++place) {
        labels.push_back(place);
      }
      i += 2;
      continue;
    }
    const char letter = term[i];
    node.require(('a' <= letter && letter <= 'z') || ('A' <= letter && letter <= 'Z'),
                 "the term '{}' is not letters with at most one ellipsis", term);
    labels.push_back(letter);
  }
  return labels;
}

std::vector<Labels> input_labels(const NodeView& node, std::string_view terms) {
  node.require(std::ranges::count(terms, ',') + 1 == std::ssize(node.node().inputs),
               "the equation does not have a term for each of the {} inputs", node.input_count());
  std::vector<Labels> inputs;
  for (size_t i = 0; i < node.input_count(); ++i) {
    const std::string_view term = terms.substr(0, terms.find(','));
    terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    inputs.push_back(labels_of(node, term, node.rank(i) - letter_count(term)));
    node.require(std::ssize(inputs.back()) == node.rank(i), "the term '{}' does not fit rank {}",
                 term, node.rank(i));
  }
  return inputs;
}

struct Loop {
  int64_t size = 1;
  int uses = 0;
};

std::map<int64_t, Loop> loops_of(const NodeView& node, const std::vector<Labels>& inputs) {
  std::map<int64_t, Loop> loops;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (size_t axis = 0; axis < inputs[i].size(); ++axis) {
      Loop& loop = loops[inputs[i][axis]];
      const int64_t size = node.shape(i)[axis];
      node.require(size == loop.size || size == 1 || loop.size == 1,
                   "axes of one name have sizes {} and {}", loop.size, size);
      loop = {size == 1 ? loop.size : size, loop.uses + 1};
    }
  }
  return loops;
}

const bool registered = operators().add({
    {"Einsum",
     {.family = "einsum",
      .versions = {12, 28},
      .operands = {{"input", OperandKind::data, Arity::variadic}},
      .attributes = {{"equation"}},
      .types = {{types::ieee | types::integers}, {types::bfloat, 28}},
      .infer = [](auto& node) { return with_shape(node, contraction_of(node).kept); },
      .terms = [](auto& node) { return element_count(contraction_of(node).summed); }}},
});

}  // namespace

Contraction contraction_of(const NodeView& node) {
  std::string equation = node.text("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::vector<Labels> inputs = input_labels(node, equation.substr(0, arrow));
  std::map<int64_t, Loop> loops = loops_of(node, inputs);
  Labels order;
  if (arrow != std::string::npos) {
    const int64_t hidden_axes = loops.empty() ? 0 : -loops.begin()->first;
    order = labels_of(node, equation.substr(arrow + 2), hidden_axes);
  } else {
    for (const auto& [label, loop] : loops) {
      if (label < 0 || loop.uses == 1) {
        order.push_back(label);
      }
    }
  }
  Contraction contraction;
  for (const int64_t label : order) {
    const auto loop = loops.extract(label);
    node.require(!loop.empty(), "the output names '{}' twice, or no input has it",
                 static_cast<char>(label));
    contraction.kept.push_back(loop.mapped().size);
  }
  for (const auto& [label, loop] : loops) {
    order.push_back(label);
    contraction.summed.push_back(loop.size);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::vector<int64_t> own = row_major_strides(node.shape(i));
    std::vector<int64_t>& strides = contraction.strides.emplace_back(order.size());
    for (size_t axis = 0; axis < own.size(); ++axis) {
      strides[std::ranges::find(order, inputs[i][axis]) - order.begin()] +=
          node.shape(i)[axis] == 1 ? 0 : own[axis];
    }
  }
  return contraction;
}

}  // namespace opsweep
