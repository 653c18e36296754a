// Each accelerated node is first quantised alone, to see how far it moves the outputs. A threshold
// on that then picks the nodes to override, and is found by bisection. Last, the overrides are
// taken back in ever smaller groups, the least telling first, wherever the cosine holds without
// them. Every choice is judged by compiling the model with it, and running the fixed-point
// reference.

#include "networks/tuning/override_search.h"

#include <algorithm>
#include <bit>

#include "compiler/real_run.h"
#include "networks/calibrator.h"
#include "networks/execution.h"
#include "networks/tuning/parallel.h"
#include "networks/tuning/sensitivity.h"

namespace opsweep {
namespace {

/// Of the allowed distance, what the held-out samples may use. The rest is for samples to come.
constexpr double usable_share = 0.5;
constexpr int most_attempts_to_prune = 48;

/// More samples catch rarer failures, and each costs a run for every choice that is tried.
size_t affordable_samples(const Graph& graph) {
  constexpr int64_t fewest = 4;
  constexpr int64_t most = 16;
  constexpr int64_t affordable_elements = 100'000'000;
  int64_t elements = 1;
  for (const auto& [name, value] : graph.values) {
    elements += value.constant || !value.type.is_exact() ? 0 : value.type.elements();
  }
  return std::clamp(affordable_elements / elements, fewest, most);
}

struct Choice {
  const Sensitivity* node;
  bool is_wide;
};

using Choices = std::vector<Choice>;

std::vector<NodeOverride> as_overrides(const Choices& choices) {
  std::vector<NodeOverride> overrides;
  for (const Choice& choice : choices) {
    NodeOverride& wish = overrides.emplace_back(NodeOverride{choice.node->node, "the search"});
    if (choice.is_wide) {
      wish.inputs = wish.outputs = DType::int16;
    } else {
      wish.accelerated = false;
    }
  }
  return overrides;
}

/// An int16 node widens its neighbours' tensors too, so some need no override of their own.
Choices without_implied(Choices choices) {
  std::map<std::string, int> wideners;
  for (const Choice& choice : choices) {
    for (const std::string& name : choice.node->tensors) {
      wideners[name] += choice.is_wide ? 1 : 0;
    }
  }
  std::erase_if(choices, [&](const Choice& choice) {
    const std::set<std::string>& tensors = choice.node->tensors;
    const bool is_implied = choice.is_wide && std::ranges::all_of(tensors, [&](auto& name) {
                              return wideners[name] > 1;
                            });
    for (const std::string& name : tensors) {
      wideners[name] -= is_implied ? 1 : 0;
    }
    return is_implied;
  });
  return choices;
}

Choices choices_above(double threshold, const std::vector<Sensitivity>& nodes) {
  Choices choices;
  for (const Sensitivity& node : nodes) {
    if (node.narrow > threshold) {
      choices.push_back({&node, node.wide && *node.wide <= threshold});
    }
  }
  return without_implied(std::move(choices));
}

class Search {
 public:
  Search(const Graph& graph, const Deployment& deployment, const ModelOptions& options,
         const SampleSources& sources, double goal)
      : graph_(graph),
        deployment_(deployment),
        options_(options),
        // With nothing accelerated, nothing is folded or fused, so it has every tensor.
        in_float_(compile(
            {{.node = "*", .accelerated = false, .selects = NodeOverride::Selects::pattern}})),
        samples_(in_float_.source, sources, options),
        found_{goal} {
    std::vector<size_t> calibrating;
    const size_t count = samples_.calibration_count();
    const size_t most_held_out = affordable_samples(in_float_.source);
    const size_t stride = std::max<size_t>(2, count / most_held_out);
    for (size_t i = 0; i < count; ++i) {
      if (i % stride == 1 && judges_.size() < most_held_out) {
        judges_.push_back(samples_.calibration(i));
      } else {
        calibrating.push_back(i);
      }
    }
    found_.held_out = judges_.size();
    if (judges_.empty()) {
      judges_.push_back(count == 0 ? samples_.input() : samples_.calibration(0));
    }
    allowed_ = (1 - goal) * (found_.held_out > 0 ? usable_share : 1);
    calibrator_.emplace(in_float_, samples_, options.calibration, calibrating);
    std::ranges::transform(judges_, std::back_inserter(expected_),
                           [&](auto& sample) { return float_outputs(sample); });
  }

  FoundOverrides run() && {
    if (accept({})) {
      return std::move(found_);
    }
    const std::vector<Sensitivity> nodes = sensitivities();
    if (bisect(nodes)) {
      prune();
    }
    found_.overrides = as_overrides(best_);
    return std::move(found_);
  }

 private:
  CompiledModel compile(const std::vector<NodeOverride>& more, bool all_wide = false) const {
    ModelOptions options = options_;
    options.overrides.insert(options.overrides.end(), more.begin(), more.end());
    options.all_wide = options.all_wide || all_wide;
    return deployment_.compile(graph_, options, Weights::kept);
  }

  std::vector<Tensor> float_outputs(const std::vector<Tensor>& sample) const {
    const Graph& source = in_float_.source;
    std::map<std::string, Tensor> results;
    run_in_reals(source, sample, [&](const std::string& name, const Tensor& values) {
      if (source.is_output(name)) {
        results.emplace(name, values);
      }
    });
    std::vector<Tensor> outputs;
    for (const std::string& name : source.outputs) {
      outputs.push_back(results.contains(name) ? results.at(name)
                                               : source.value(name).data.value());
    }
    return outputs;
  }

  std::vector<Sensitivity> sensitivities() {
    const Target& target = deployment_.target();
    std::optional<CompiledModel> widest;
    if (std::ranges::count(target.quantised_types, DType::int16) > 0) {
      widest = compile({}, true);
    }
    return measure_sensitivities(compile({}), std::move(widest), calibrator_->ranges(),
                                 target.arithmetic, judges_[hardest_], allowed_);
  }

  /// Keeps the choices as the best if they reach the goal, or if none has yet and they come nearer.
  bool accept(const Choices& choices) {
    CompiledModel model = compile(as_overrides(choices));
    const Executable executable(model, calibrator_->ranges(), deployment_);
    std::vector<double> distances(judges_.size());
    std::atomic<bool> has_failed = false;
    // The sample that failed last is the likeliest to fail again, and then the rest need not run.
    for_each_in_parallel(judges_.size(), [&](size_t turn) {
      if (const size_t i = (hardest_ + turn) % judges_.size(); !has_failed || !has_succeeded_) {
        distances[i] = distance_between(expected_[i], executable.run_reference(judges_[i]));
        has_failed = has_failed || distances[i] > allowed_;
      }
    });
    const double cosine = 1 - std::ranges::max(distances);
    if (!has_failed || (!has_succeeded_ && (choices.empty() || cosine > found_.cosine))) {
      best_ = choices;
      found_.cosine = cosine;
    }
    // Later samples may or may not have run after a failure, so only whole passes choose the
    // hardest.
    if (!has_failed || !has_succeeded_) {
      hardest_ = std::ranges::max_element(distances) - distances.begin();
    }
    has_succeeded_ = has_succeeded_ || !has_failed;
    return !has_failed;
  }

  bool bisect(const std::vector<Sensitivity>& nodes) {
    // At the first, everything is on the CPU.
    std::vector<double> thresholds{-1};
    for (const Sensitivity& node : nodes) {
      thresholds.push_back(node.narrow);
      thresholds.push_back(node.wide.value_or(node.narrow));
    }
    std::ranges::sort(thresholds);
    thresholds.erase(std::ranges::unique(thresholds).begin(), thresholds.end());
    std::ignore = std::ranges::partition_point(
        thresholds, [&](double threshold) { return accept(choices_above(threshold, nodes)); });
    return has_succeeded_;
  }

  void prune() {
    Choices kept = best_;
    std::ranges::stable_sort(kept, {}, [](const Choice& choice) { return choice.node->narrow; });
    int attempts = 0;
    for (size_t group = std::bit_ceil(kept.size() / 8 + 1); group > 0; group /= 2) {
      for (size_t first = 0; first < kept.size() && attempts < most_attempts_to_prune; ++attempts) {
        Choices fewer = kept;
        const auto start = fewer.begin() + static_cast<ptrdiff_t>(first);
        fewer.erase(start, start + static_cast<ptrdiff_t>(std::min(group, kept.size() - first)));
        if (accept(fewer)) {
          kept = std::move(fewer);
        } else {
          first += group;
        }
      }
    }
    std::ranges::sort(best_, {}, &Choice::node);
  }

  const Graph& graph_;
  const Deployment& deployment_;
  const ModelOptions& options_;
  CompiledModel in_float_;
  Samples samples_;
  std::optional<Calibrator> calibrator_;
  std::vector<std::vector<Tensor>> judges_;
  std::vector<std::vector<Tensor>> expected_;
  size_t hardest_ = 0;
  double allowed_ = 0;
  bool has_succeeded_ = false;
  Choices best_;
  FoundOverrides found_;
};

}  // namespace

FoundOverrides find_overrides(const Graph& graph, const Deployment& deployment,
                              const ModelOptions& options, const SampleSources& sources,
                              double goal) {
  return Search(graph, deployment, options, sources, goal).run();
}

}  // namespace opsweep
