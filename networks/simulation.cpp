#include "networks/simulation.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "networks/calibrator.h"
#include "networks/execution.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

int64_t macs_of(const NodeView& node) {
  const Operator& op = node.op();
  const bool multiplies = op.weight_axis || op.family == "attention";
  return multiplies && op.terms && node.has_output(0) ? node.output().elements() * op.terms(node)
                                                      : 0;
}

/// As in a sweep, any NaN equals any other.
bool have_same_bits(const Tensor& a, const Tensor& b) {
  if (a.chars() == b.chars()) {
    return true;
  }
  if (a.type() != b.type() || !is_float(a.dtype())) {
    return false;
  }
  for (int64_t i = 0; i < a.size(); ++i) {
    const double x = a.real(i);
    const double y = b.real(i);
    if (std::isnan(x) ? !std::isnan(y) : x != y || std::signbit(x) != std::signbit(y)) {
      return false;
    }
  }
  return true;
}

/// For a run without values. Each tensor's differs, as calibrated ones do, since a driver saves
/// work where two scales are equal.
Interval stand_in_range(const std::string& tensor, DType /*type*/) {
  constexpr size_t choices = 1 << 20;
  const double share = static_cast<double>(std::hash<std::string>()(tensor) % choices) / choices;
  return {-1 - share, 2 + share};
}

class Simulator {
 public:
  Simulator(const Target& target, const SimulationOptions& options)
      : deployment_(target, options.device),
        options_(options),
        run_{.target = target.name,
             .device = deployment_.device_name(),
             .model = options.model_name,
             .settings = options.device.settings,
             .ratings = deployment_.hardware().ratings(),
             .energy_costs = options.energy_costs,
             .timing_only = options.timing_only,
             .least_cosine = options.least_cosine ? options.least_cosine : options.sought_cosine} {
    for (const std::optional<double>& cosine : {options.least_cosine, options.sought_cosine}) {
      if (cosine && !(-1 <= *cosine && *cosine <= 1)) {
        throw InputError("a cosine is from -1 to 1, not {}", *cosine);
      }
      if (cosine && options.timing_only) {
        throw InputError("--timing-only computes no values, so it has no cosine to judge");
      }
    }
  }

  NetworkRun simulate(Graph graph) && {
    if (options_.sought_cosine) {
      const FoundOverrides& found = run_.found.emplace(find_overrides(
          graph, deployment_, options_.model, options_.samples, *options_.sought_cosine));
      std::ranges::copy(found.overrides, std::back_inserter(options_.model.overrides));
    }
    model_ = deployment_.compile(std::move(graph), options_.model,
                                 options_.timing_only ? Weights::dropped : Weights::kept);
    run_.notes = model_.notes;
    run_.refusal = model_.refusal;
    for (const NodePlan& plan : model_.nodes) {
      run_.nodes.push_back({plan});
    }
    for (const std::string& name : model_.outputs) {
      run_.outputs.push_back({name});
    }
    list_conversions();
    warn_of_placement();
    if (options_.timing_only) {
      Executable executable(model_, stand_in_range, deployment_);
      run_.jobs = executable.time();
      charge_nodes(executable);
    } else {
      run_with_values();
    }
    return std::move(run_);
  }

 private:
  void warn_of_placement() {
    std::vector<std::string> unsupported;
    for (const NodePlan& plan : model_.nodes) {
      if (plan.placement == Placement::refused) {
        unsupported.push_back(plan.name);
      }
    }
    if (!model_.refusal.empty()) {
      run_.warnings.push_back(model_.refusal);
    }
    if (!unsupported.empty()) {
      run_.warnings.push_back(
          fmt::format("The model would not run on this target, which does not support {}. The host "
                      "stands in here.",
                      first_few(unsupported)));
    }
    if (model_.subgraphs == 0) {
      run_.warnings.emplace_back("Nothing ran on the accelerator, so this run says nothing of it.");
    }
  }

  void list_conversions() {
    const Graph& graph = model_.formatted.graph;
    for (const Node& node : graph.nodes) {
      if (model_.formatted.conversions.contains(node.name) &&
          !model_.roles.at(node.name).accelerated) {
        const NodeView view(graph, node);
        run_.conversions.push_back(
            {node.inputs[0], view.input(0).dtype, view.output().dtype, view.output().elements()});
      }
    }
  }

  Executable calibrated(const Samples& samples, KnownResults& known) {
    Calibrator calibrator(model_, samples, options_.model.calibration);
    calibrator.share_results(known);
    model_.rewritten = {};
    Executable executable(model_, calibrator.ranges(), deployment_);
    const size_t count = samples.calibration_count();
    if (calibrator.has_run()) {
      run_.calibration =
          fmt::format("{}, on {}", to_string(options_.model.calibration),
                      count == 0 ? "the input itself"
                                 : fmt::format("{} sample{}", count, count > 1 ? "s" : ""));
    }
    if (calibrator.spoiled_samples() > 0) {
      run_.warnings.push_back(fmt::format(
          "NaN or an infinity is in {} of the {} calibration samples. The ranges leave it out.",
          calibrator.spoiled_samples(), count));
    }
    return executable;
  }

  void run_with_values() {
    require_tensors_at_ends(model_.source, "simulate");
    const Samples samples(model_.source, options_.samples, options_.model);
    run_.notes.insert(run_.notes.end(), samples.notes().begin(), samples.notes().end());
    run_.has_random_data = samples.is_random() || model_.has_random_weights;
    if (samples.is_random()) {
      run_.notes.back() += " The cosines say little about real data.";
    }
    KnownResults known;
    Executable executable = calibrated(samples, known);
    if (run_.has_random_data) {
      run_.caveat = model_.has_random_weights ? "with random weights" : "on a random input";
    } else if (!run_.calibration.empty() && samples.is_calibrated_on()) {
      run_.caveat = "on an input that also set the scales";
    }
    AccuracyAudit audit(std::move(model_.source), samples.input(), executable, model_.nodes,
                        known.empty() ? nullptr : &known);
    known = {};

    const auto start = std::chrono::steady_clock::now();
    Executable::Result result = executable.run(samples.input());
    run_.host_seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    run_.jobs = std::move(result.jobs);
    charge_nodes(executable);

    executable.run_reference(
        samples.input(), [&](const Node& node, const std::string& name, const Tensor& expected) {
          const auto actual = result.tensors.find(name);
          const bool seen = actual != result.tensors.end();
          if (seen && !have_same_bits(actual->second, expected)) {
            run_.mismatches.push_back(name);
          }
          audit.observe(node, name, seen ? actual->second : expected);
        });
    for (NodeResult& node : run_.nodes) {
      node.cosine = audit.cosine(node.plan.result);
    }
    for (size_t i = 0; i < run_.outputs.size(); ++i) {
      const std::string& name = executable.graph().outputs[i];
      OutputResult& output = run_.outputs[i];
      output.values = dequantise(result.tensors.at(name));
      const Similarity similarity = audit.judge_output(i, output.name, *output.values);
      output.cosine = similarity.cosine();
      if (std::isfinite(similarity.relative_error())) {
        output.relative_error = similarity.relative_error();
      }
      output.matches_reference = std::ranges::count(run_.mismatches, name) == 0;
    }
    std::ranges::copy(audit.warnings(), std::back_inserter(run_.warnings));
    run_.losses = audit.losses();
  }

  void charge_nodes(const Executable& executable) {
    const auto result_of = [&](const std::string& name) -> NodeResult& {
      return run_.nodes[executable.role(name).origin.value()];
    };
    for (const Node& node : executable.graph().nodes) {
      if (executable.role(node.name).accelerated) {
        result_of(node.name).effort.macs += macs_of({executable.graph(), node});
      }
    }
    for (const sim::Activity& job : run_.jobs) {
      // A plugin need not say which unit did what.
      const bool has_events = std::ranges::any_of(
          job.nodes, [](const sim::NodeActivity& share) { return !share.busy_cycles.empty(); });
      for (const sim::NodeActivity& share : job.nodes) {
        NodeResult& node = result_of(share.name);
        if (has_events && share.busy_cycles.empty() && node.plan.reason.empty() &&
            share.name == node.plan.name) {
          node.plan.reason = "done by its neighbours' transfers";
        }
        node.cycles += share.cycles;
        node.effort.dram_bytes += share.dram_bytes;
        node.effort.sram_bytes += share.sram_bytes;
        node.time += share.time;
        for (const auto& [resource, cycles] : share.held_by) {
          node.held_by[resource] += cycles;
        }
        for (const auto& [unit, cycles] : share.busy_cycles) {
          node.busy_cycles[unit] += cycles;
        }
        for (const std::string& name : share.absorbed) {
          if (NodeResult& absorbed = result_of(name); &absorbed != &node) {
            absorbed.plan.reason = "fused into " + node.plan.name;
          }
        }
      }
    }
  }

  Deployment deployment_;
  SimulationOptions options_;
  CompiledModel model_;
  NetworkRun run_;
};

}  // namespace

Cycles NetworkRun::cycles() const {
  Cycles total = 0;
  for (const sim::Activity& job : jobs) {
    total += job.cycles;
  }
  return total;
}

double NetworkRun::milliseconds() const {
  return static_cast<double>(cycles()) / ratings.clock_mhz / 1000;
}

Effort NetworkRun::effort() const {
  Effort total;
  for (const NodeResult& node : nodes) {
    total.macs += node.effort.macs;
  }
  for (const sim::Activity& job : jobs) {
    total.sram_bytes += job.sram_bytes;
    total.dram_bytes += job.dram_bytes;
  }
  return total;
}

const OutputResult* NetworkRun::worst_output() const {
  // An unset cosine is less than any.
  const auto worst = std::ranges::min_element(outputs, {}, &OutputResult::cosine);
  return timing_only || worst == outputs.end() ? nullptr : &*worst;
}

NetworkRun::Quality NetworkRun::quality() const {
  const OutputResult* worst = worst_output();
  if (worst != nullptr && worst->cosine < least_cosine.value_or(usual_least_cosine)) {
    return Quality::poor;
  }
  return warnings.empty() && !has_random_data ? Quality::good : Quality::doubtful;
}

bool NetworkRun::failed() const {
  const auto is_refused = [](auto& node) { return node.plan.placement == Placement::refused; };
  return !refusal.empty() || !mismatches.empty() || std::ranges::any_of(nodes, is_refused) ||
         (least_cosine && quality() == Quality::poor);
}

NetworkRun simulate_model(Graph graph, const Target& target, const SimulationOptions& options) {
  return Simulator(target, options).simulate(std::move(graph));
}

}  // namespace opsweep
