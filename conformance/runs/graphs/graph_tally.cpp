#include "conformance/runs/graphs/graph_tally.h"

namespace opsweep {

std::string parameter_text(const CaseLabel& label, std::string_view name) {
  const Parameter* value = label.parameter(name);
  return value == nullptr ? "" : to_string(*value);
}

void GraphTally::add(const Result& result) {
  if (result.op != graphs_name) {
    return;
  }
  const std::string source = parameter_text(result, "source");
  const std::string name = parameter_text(result, "graph");
  if (source == "pattern") {
    // "second_reader:t"
    const std::string near_miss = parameter_text(result, "near_miss");
    ++patterns_[name][near_miss.substr(0, near_miss.find(':'))][result.verdict];
  } else if (source == "pair") {
    // "Conv+Relu"
    const size_t plus = name.find('+');
    ++pairs_[name.substr(0, plus)][name.substr(plus + 1)][result.verdict];
  } else if (source == "shape") {
    ++shapes_[name][result.verdict];
  } else if (source == "random") {
    ++random_[result.verdict];
  }
}

std::optional<GraphCoverage> GraphTally::coverage() const {
  if (patterns_.empty() && pairs_.empty() && shapes_.empty() && random_.total() == 0) {
    return std::nullopt;
  }
  GraphCoverage coverage{.random = random_};
  for (const auto& [name, kinds] : patterns_) {
    PatternCounts& pattern = coverage.patterns.emplace_back(PatternCounts{{name}});
    for (const auto& [near_miss, counts] : kinds) {
      if (near_miss.empty()) {
        pattern.counts = counts;
      } else {
        pattern.near_misses.push_back({near_miss, counts});
      }
    }
  }
  for (const auto& [producer, consumers] : pairs_) {
    for (const auto& [consumer, counts] : consumers) {
      coverage.pairs.push_back({producer, consumer, counts});
    }
  }
  for (const auto& [name, counts] : shapes_) {
    coverage.shapes.push_back({name, counts});
  }
  return coverage;
}

}  // namespace opsweep
