// A case has traits: its operator, its type, the side of a limit, each knob's value. A trait is
// worth less each time that it recurs. The cases are taken greedily, and each keeps the worth that
// it had when taken. Every trait includes the operator, so rows can be ranked one at a time.

#include "conformance/runs/telling_order.h"

#include <bit>
#include <queue>

#include "conformance/verdicts/result.h"
#include "core/digest.h"

namespace opsweep {
namespace {

// Most bugs belong to one operator, and most of the rest to one of its kernels, which is one type.
constexpr double operator_weight = 32;
constexpr double type_weight = 8;
// The layers that customers run, and the limits that the list promises.
constexpr double everyday_weight = 4;
constexpr double limit_weight = 2;
// A mode or a data set selects other code more often than another size does.
constexpr double choice_weight = 2;
constexpr double number_weight = 0.5;
/// For a case in which the accelerator computes no value that is compared.
constexpr double placement_share = 0.25;
/// A board takes about as long to load any model as to work through this many elements.
constexpr double cost_of_loading = 1e6;

struct Trait {
  uint64_t key;
  double weight;
};

/// Sizes within a factor of two are alike, but for the smallest.
int64_t class_of(int64_t number) {
  constexpr int64_t smallest_alike = 4;
  return number < smallest_alike ? number : 1 + std::bit_width(static_cast<uint64_t>(number));
}

std::vector<Trait> traits_of(const CaseLabel& label, const CaseSpec& spec) {
  const bool computes = label.documented == Placement::native && !spec.placement_only;
  const uint64_t op = hash_of(label.op, computes ? 1 : 0);
  const double share = (computes ? 1 : placement_share) / (1 + spec.cost / cost_of_loading);
  std::vector<Trait> traits;
  const auto add = [&](std::string_view name, std::string_view value, double weight) {
    traits.push_back({hash_of(value, hash_of(name, op)), weight * share});
  };
  add("operator", "", operator_weight);
  add("kernel", label.dtype, type_weight);
  if (label.everyday) {
    add("everyday", label.dtype, everyday_weight);
  }
  if (!label.rule.empty()) {
    add("limit", label.rule, limit_weight);
  }
  for (const auto& [name, value] : label.params) {
    if (const auto* number = std::get_if<int64_t>(&value)) {
      add(name, std::to_string(class_of(*number)), number_weight);
    } else {
      add(name, to_string(value), choice_weight);
    }
  }
  return traits;
}

}  // namespace

std::vector<float> TellingOrder::worth_of(const std::vector<const CaseSpec*>& cases) {
  std::vector<std::vector<Trait>> traits;
  const auto worth_now = [&](size_t i) {
    double worth = 0;
    for (const Trait& trait : traits[i]) {
      const double turn = 1 + seen_[trait.key];
      worth += trait.weight / (turn * turn);
    }
    return worth;
  };
  // Worth only falls, so a case that is still the best after its own is renewed is the best.
  std::priority_queue<std::pair<double, size_t>> queue;
  for (size_t i = 0; i < cases.size(); ++i) {
    traits.push_back(traits_of(label_of(target_, *cases[i]), *cases[i]));
    queue.emplace(worth_now(i), i);
  }
  std::vector<float> worths(cases.size());
  while (!queue.empty()) {
    const size_t i = queue.top().second;
    queue.pop();
    // Nearly the best will do, and saves renewing every case at each step.
    constexpr double near_enough = 0.8;
    if (const double worth = worth_now(i);
        !queue.empty() && worth < near_enough * queue.top().first) {
      queue.emplace(worth, i);
    } else {
      worths[i] = static_cast<float>(worth);
      for (const Trait& trait : traits[i]) {
        ++seen_[trait.key];
      }
    }
  }
  return worths;
}

}  // namespace opsweep
