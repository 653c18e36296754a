#include "networks/simulation.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "compiler/quantiser.h"
#include "core/links.h"
#include "networks/execution.h"
#include "networks/observation.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// Unset where it has no meaning: for other shapes, or values that are not finite.
std::optional<double> cosine_of(const Tensor& expected, const Tensor& actual) {
  if (expected.shape() != actual.shape()) {
    return std::nullopt;
  }
  const Tensor a = dequantise(expected);
  const Tensor b = dequantise(actual);
  double ab = 0;
  double aa = 0;
  double bb = 0;
  for (int64_t i = 0; i < a.size(); ++i) {
    const double x = a.real(i);
    const double y = b.real(i);
    ab += x * y;
    aa += x * x;
    bb += y * y;
  }
  if (aa == 0 || bb == 0) {
    return aa == bb ? 1 : 0;
  }
  const double cosine = ab / std::sqrt(aa) / std::sqrt(bb);
  return std::isfinite(cosine) ? std::optional(std::clamp(cosine, -1.0, 1.0)) : std::nullopt;
}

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

class Simulator {
 public:
  Simulator(const Target& target, const SimulationOptions& options)
      : target_(target), options_(options) {
    DeviceChoice choice = options.device;
    choice.name = choice.name.empty() ? target.default_device : choice.name;
    if (kind_of(choice).built_in) {
      opened_ = open_device(choice, target);
      device_ = opened_->model();
    }
    if (device_ == nullptr) {
      throw InputError(
          "simulate needs a hardware model such as bpu or npu, and target {} runs on '{}'",
          target.name, choice.name);
    }
    if (const std::string& profile = target.arithmetic.profile;
        !profile.empty() && device_->arithmetic() != profile) {
      throw InputError("the {} model does not have the {} arithmetic of target {}", choice.name,
                       profile, target.name);
    }
    run_ = {.target = target.name,
            .device = choice.name,
            .ratings = device_->ratings(),
            .timing_only = options.timing_only};
  }

  NetworkRun simulate(Graph graph) {
    for (const std::string& name : graph.outputs) {
      run_.outputs.push_back({name});
    }
    model_ = compile_model(
        std::move(graph), target_, options_.model,
        options_.timing_only ? Weights::dropped : Weights::kept,
        [&](const NodeView& node, const Options& on) { return device_->declines(node, on); });
    run_.notes = model_.notes;
    for (const NodePlan& plan : model_.nodes) {
      run_.nodes.push_back({plan});
    }
    list_conversions();
    if (options_.timing_only) {
      Executable executable = quantised([](auto&, DType) { return Interval{-1, 1}; });
      run_.jobs = executable.time();
      charge_nodes(executable);
    } else {
      run_with_values();
    }
    return std::move(run_);
  }

 private:
  void list_conversions() {
    const Graph& graph = model_.formatted.graph;
    for (const Node& node : graph.nodes) {
      if (model_.formatted.conversions.contains(node.name)) {
        const NodeView view(graph, node);
        run_.conversions.push_back(
            {node.inputs[0], view.input(0).dtype, view.output().dtype, view.output().elements()});
      }
    }
  }

  Executable quantised(const RangeOf& range_of) {
    return {quantise_graph(std::move(model_.formatted), range_of, target_.arithmetic),
            std::move(model_.roles), *device_};
  }

  Observers calibrate(const Samples& samples) {
    Observers observers = observe_samples(model_, samples, options_.model.calibration);
    if (observers.empty()) {
      return observers;
    }
    const size_t count = samples.calibration_count();
    run_.calibration = fmt::format(
        "{}, on {}", to_string(options_.model.calibration),
        count == 0 ? "the input itself" : fmt::format("{} sample{}", count, count > 1 ? "s" : ""));
    return observers;
  }

  void run_with_values() {
    require_tensors_at_ends(model_.source, "simulate");
    const Samples samples(model_.source, options_.samples, options_.model);
    run_.notes.insert(run_.notes.end(), samples.notes().begin(), samples.notes().end());
    if (samples.is_random()) {
      run_.notes.back() += " The cosines say little about real data.";
    }
    const Observers observers = calibrate(samples);
    model_.rewritten = {};
    Executable executable = quantised(
        [&](const std::string& name, DType codes) { return observers.at(name).range(codes); });

    const Graph& graph = executable.graph();
    const std::vector<std::string> float_outputs = model_.source.outputs;
    const Links links(graph);
    std::map<std::string, Tensor> floats;
    for (const std::string& name : float_outputs) {
      if (const std::optional<Tensor>& constant = model_.source.value(name).data) {
        floats.emplace(name, *constant);
      }
    }
    run_in_reals(
        std::move(model_.source), samples.input(),
        [&](const std::string& name, const Tensor& values) {
          if (links.producer(name) != nullptr || std::ranges::count(float_outputs, name) > 0) {
            floats.emplace(name, values);
          }
        });

    const auto start = std::chrono::steady_clock::now();
    Executable::Result result = executable.run(samples.input());
    run_.host_seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    run_.jobs = std::move(result.jobs);
    charge_nodes(executable);

    std::map<std::string, std::optional<double>> cosines;
    executable.run_reference(
        samples.input(), target_.arithmetic, [&](const std::string& name, const Tensor& expected) {
          const auto actual = result.tensors.find(name);
          const bool seen = actual != result.tensors.end();
          if (seen && !have_same_bits(actual->second, expected)) {
            run_.mismatches.push_back(name);
          }
          if (const auto real = floats.find(name); real != floats.end()) {
            cosines[name] = cosine_of(real->second, seen ? actual->second : expected);
          }
        });
    for (NodeResult& node : run_.nodes) {
      node.cosine = cosines[node.plan.result];
    }
    for (size_t i = 0; i < run_.outputs.size(); ++i) {
      OutputResult& output = run_.outputs[i];
      output.values = dequantise(result.tensors.at(graph.outputs[i]));
      output.cosine = cosine_of(floats.at(float_outputs[i]), *output.values);
      output.matches_reference = std::ranges::count(run_.mismatches, graph.outputs[i]) == 0;
    }
  }

  void charge_nodes(const Executable& executable) {
    const auto result_of = [&](const std::string& name) -> NodeResult& {
      return run_.nodes[executable.role(name).origin.value()];
    };
    for (const Node& node : executable.graph().nodes) {
      if (executable.role(node.name).accelerated) {
        result_of(node.name).macs += macs_of({executable.graph(), node});
      }
    }
    for (const sim::Activity& job : run_.jobs) {
      if (NodeResult& first = result_of(job.nodes.at(0).name); run_.ratings.launch_cycles > 0) {
        first.launch_cycles += run_.ratings.launch_cycles;
        first.plan.reason +=
            fmt::format("{}includes {} cycles to launch the subgraph",
                        first.plan.reason.empty() ? "" : "; ", run_.ratings.launch_cycles);
      }
      for (const sim::NodeActivity& share : job.nodes) {
        NodeResult& node = result_of(share.name);
        if (share.busy_cycles.empty() && node.plan.reason.empty() && share.name == node.plan.name) {
          node.plan.reason = "done by its neighbours' transfers";
        }
        node.cycles += share.cycles;
        node.dram_bytes += share.dram_bytes;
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

  const Target& target_;
  const SimulationOptions& options_;
  std::unique_ptr<Device> opened_;
  HostedModel* device_ = nullptr;
  CompiledModel model_;
  NetworkRun run_;
};

}  // namespace

bool NetworkRun::failed() const {
  return !mismatches.empty() || std::ranges::any_of(nodes, [](const NodeResult& node) {
    return node.plan.placement == Placement::refused;
  });
}

NetworkRun simulate_model(Graph graph, const Target& target, const SimulationOptions& options) {
  return Simulator(target, options).simulate(std::move(graph));
}

}  // namespace opsweep
