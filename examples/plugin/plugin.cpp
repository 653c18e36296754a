// The accelerator's driver, as an opsweep plugin: which nodes it takes, and how a job is run.

#include <set>

#include <opsweep/plugin.hpp>

#include "accelerator.h"
#include "datapath.h"

namespace tiny_npu {
namespace {

using namespace opsweep::plugin;

constexpr int64_t largest_kernel = 7;

const std::map<std::string_view, void (*)(const Node&)> kernels{
    {"Conv", convolve}, {"Gemm", multiply}, {"MaxPool", max_pool}, {"GlobalAveragePool", average},
    {"Add", add},       {"Relu", rectify},  {"Flatten", average}};

bool is_product(const Node& node) { return node.op() == "Conv" || node.op() == "Gemm"; }
bool is_int8(const Tensor& tensor) { return tensor.is("int8") && tensor.is_quantised(); }

/// Empty if there is none.
std::string objection_to(const Node& node) {
  if (kernels.count(node.op()) == 0) {
    return "it has no unit for " + std::string(node.op());
  }
  const bool gives_sums = is_product(node) && node.output().is("int32");
  if (!is_int8(node.input(0)) || (node.has_input(1) && !is_int8(node.input(1))) ||
      !(is_int8(node.output()) || gives_sums) || node.has_output(1)) {
    return "it works on int8 codes alone";
  }
  if (gives_sums && !node.is_last()) {
    return "only a last layer gives int32";
  }
  if (node.has("kernel_shape")) {
    const Integers kernel = node.integers("kernel_shape");
    if (kernel.size() != 2 || std::max(kernel[0], kernel[1]) > largest_kernel) {
      return "its windows have two axes, of up to 7";
    }
  }
  if (node.has_input(2) && (!node.input(2).is_constant || node.input(2).rank > 1)) {
    return "a bias must be a constant vector";
  }
  if (node.op() == "Add" && node.input(0).sizes() != node.input(1).sizes()) {
    return "it does not broadcast";
  }
  return "";
}

int64_t steps_of(const Node& node) {
  const Tensor result = node.output();
  if (is_product(node)) {
    return result.elements() * (node.input(1).elements() / result.shape[1]);
  }
  return std::max(result.elements(), node.input(0).elements());
}

int64_t macs_in(const Settings& settings) {
  int64_t macs = 1024;
  for (const auto& [key, value] : settings) {
    macs = std::atoll(value.c_str());
    if (key != "macs" || macs < 1) {
      throw std::invalid_argument("its one setting is macs, from 1 up, not " + key + "=" + value);
    }
  }
  return macs;
}

class Driver : public Model {
 public:
  explicit Driver(const Settings& settings) : macs_(macs_in(settings)), chip_("chip", macs_) {}

  Design design() const override {
    Design design;
    design.description = "tiny NPU, " + std::to_string(macs_) + " MACs";
    design.arithmetic = "bpu";
    design.takes = {"graphs"};
    design.clock_mhz = 1000;
    design.macs_per_cycle = static_cast<double>(macs_);
    design.dram_bytes_per_cycle = Accelerator::bytes_per_cycle;
    design.units = {"loader", "array", "storer"};
    return design;
  }

  Placement place(const Node& node) override {
    const std::string objection = objection_to(node);
    return objection.empty() ? Placement::accept() : Placement::decline(objection);
  }

  int64_t run(const Job& job) override {
    std::set<std::string_view> on_chip;
    std::vector<Layer> layers;
    for (const Node& node : job.nodes()) {
      Layer& layer = layers.emplace_back();
      for (size_t i = 0; node.has_input(i); ++i) {
        if (on_chip.insert(node.input(i).name).second) {
          layer.bytes_to_load += node.input(i).bytes();
        }
      }
      on_chip.insert(node.output().name);
      layer.bytes_to_store = node.output().leaves_job != 0 ? node.output().bytes() : 0;
      layer.steps = steps_of(node);
      layer.compute = [&] {
        if (!job.timing_only()) {
          kernels.at(node.op())(node);
        }
      };
    }
    return chip_.run(layers, [&](size_t unit, size_t node, int64_t start, int64_t end,
                                 int64_t bytes) { job.trace({unit, node, start, end, bytes}); });
  }

 private:
  int64_t macs_;
  Accelerator chip_;
};

}  // namespace
}  // namespace tiny_npu

OPSWEEP_PLUGIN(tiny_npu::Driver)
