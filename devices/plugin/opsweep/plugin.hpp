// plugin.h for C++17. Derive from Model, and name the class in OPSWEEP_PLUGIN in one source file.
// An exception from its constructor is a mistake in the settings; from `run`, it fails the case.

#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "plugin.h"

namespace opsweep::plugin {

using Integers = std::vector<int64_t>;
using Settings = std::map<std::string, std::string>;

struct Tensor : opsweep_tensor {
  bool is(std::string_view type) const { return type == dtype; }
  bool is_quantised() const { return scale_count > 0; }
  Integers sizes() const { return {shape, shape + rank}; }

  int64_t elements() const {
    int64_t count = 1;
    for (const int64_t size : sizes()) {
      count *= size;
    }
    return count;
  }

  int64_t bytes() const { return elements() * static_cast<int64_t>(element_bytes); }

  template <class Element>
  Element* as() const {
    if (data == nullptr || sizeof(Element) != element_bytes) {
      throw std::logic_error(std::string(name) + " has no data of that width: it is " + dtype);
    }
    return static_cast<Element*>(data);
  }
};

/// Asking for what the node lacks throws.
class Node {
 public:
  explicit Node(const opsweep_node& node) : node_(&node) {}

  const opsweep_node& raw() const { return *node_; }
  std::string_view op() const { return node_->op; }
  bool is_last() const { return node_->is_last != 0; }

  bool has_input(size_t i) const { return i < node_->input_count && node_->inputs[i] != nullptr; }
  bool has_output(size_t i) const {
    return i < node_->output_count && node_->outputs[i] != nullptr;
  }
  Tensor input(size_t i) const { return tensor(has_input(i) ? node_->inputs[i] : nullptr); }
  Tensor output(size_t i = 0) const { return tensor(has_output(i) ? node_->outputs[i] : nullptr); }

  /// These four look among the attributes, and then in the set-up.
  bool has(std::string_view name) const { return find(name) != nullptr; }
  Integers integers(std::string_view name) const {
    const opsweep_parameter& found = parameter(name);
    return {found.integers, found.integers + found.integer_count};
  }
  std::vector<float> reals(std::string_view name) const {
    const opsweep_parameter& found = parameter(name);
    return {found.reals, found.reals + found.real_count};
  }
  std::string_view text(std::string_view name) const { return parameter(name).text; }

  int64_t integer(std::string_view name) const { return integers(name).at(0); }
  float real(std::string_view name) const { return reals(name).at(0); }

  bool has_option(std::string_view name) const {
    return std::count(node_->options, node_->options + node_->option_count, name) > 0;
  }

 private:
  Tensor tensor(const opsweep_tensor* given) const {
    if (given == nullptr) {
      throw std::out_of_range(std::string(node_->op) + " has no such operand");
    }
    return {*given};
  }

  const opsweep_parameter* find(std::string_view name) const {
    for (const auto& [first, count] : {std::pair(node_->attributes, node_->attribute_count),
                                       std::pair(node_->set_up, node_->set_up_count)}) {
      for (size_t i = 0; i < count; ++i) {
        if (first[i].name == name) {
          return &first[i];
        }
      }
    }
    return nullptr;
  }

  const opsweep_parameter& parameter(std::string_view name) const {
    const opsweep_parameter* found = find(name);
    if (found == nullptr) {
      throw std::out_of_range(std::string(node_->op) + " has no " + std::string(name));
    }
    return *found;
  }

  const opsweep_node* node_;
};

class Job {
 public:
  explicit Job(opsweep_job& job) : job_(&job), nodes_(job.nodes, job.nodes + job.node_count) {}

  const std::vector<Node>& nodes() const { return nodes_; }
  bool timing_only() const { return job_->timing_only != 0; }
  void trace(const opsweep_event& event) const { job_->trace(job_, &event); }

 private:
  opsweep_job* job_;
  std::vector<Node> nodes_;
};

struct Placement {
  opsweep_placement kind = OPSWEEP_ACCEPT;
  std::string reason;

  static Placement accept() { return {}; }
  static Placement decline(std::string why) { return {OPSWEEP_DECLINE, std::move(why)}; }
  static Placement skip(std::string why) { return {OPSWEEP_SKIP, std::move(why)}; }
};

/// As opsweep_design.
struct Design {
  std::string description;
  std::string arithmetic;
  std::vector<const char*> takes;
  double clock_mhz = 0;
  double macs_per_cycle = 0;
  double dram_bytes_per_cycle = 0;
  std::vector<const char*> units;
};

/// A derived class is constructed from `const Settings&`.
class Model {
 public:
  virtual ~Model() = default;
  virtual Design design() const = 0;
  virtual Placement place(const Node& node) = 0;
  /// Writes the results, and returns the cycles.
  virtual int64_t run(const Job& job) = 0;
};

/// The C functions for a Model, which let no exception out.
template <class Derived>
class Adapter {
 public:
  static const opsweep_plugin* entry() {
    static const opsweep_plugin plugin{OPSWEEP_PLUGIN_VERSION, open, place, run, close};
    return &plugin;
  }

 private:
  explicit Adapter(const Settings& settings)
      : model_(std::make_unique<Derived>(settings)), design_(model_->design()) {}

  static const char* kept(std::string text) {
    static std::string last;
    last = std::move(text);
    return last.c_str();
  }

  template <class Work>
  static const char* error_of(Work work) {
    try {
      work();
      return nullptr;
    } catch (const std::exception& error) {
      return kept(error.what());
    } catch (...) {
      return "an exception that is no std::exception";
    }
  }

  static const char* open(const opsweep_setting* given, size_t count, opsweep_design* design) {
    return error_of([&] {
      Settings settings;
      for (size_t i = 0; i < count; ++i) {
        settings[given[i].key] = given[i].value;
      }
      auto* self = new Adapter(settings);
      const Design& own = self->design_;
      *design = {self,
                 own.description.c_str(),
                 own.arithmetic.c_str(),
                 own.takes.size(),
                 own.takes.data(),
                 own.clock_mhz,
                 own.macs_per_cycle,
                 own.dram_bytes_per_cycle,
                 own.units.size(),
                 own.units.data()};
    });
  }

  static opsweep_placement place(void* self, const opsweep_node* node, const char** reason) {
    Placement placement;
    const char* error =
        error_of([&] { placement = static_cast<Adapter*>(self)->model_->place(Node(*node)); });
    *reason = error != nullptr ? error : kept(placement.reason);
    return error != nullptr ? OPSWEEP_ERROR : placement.kind;
  }

  static const char* run(void* self, opsweep_job* job) {
    return error_of([&] { job->cycles = static_cast<Adapter*>(self)->model_->run(Job(*job)); });
  }

  static void close(void* self) { delete static_cast<Adapter*>(self); }

  std::unique_ptr<Model> model_;
  Design design_;
};

}  // namespace opsweep::plugin

#define OPSWEEP_PLUGIN(Class)                               \
  extern "C" const opsweep_plugin* opsweep_plugin_entry() { \
    return opsweep::plugin::Adapter<Class>::entry();        \
  }
