#pragma once

// What stands behind the handles of opsweep_pkg.sv's tensors and cases.

#include <cstring>
#include <utility>

#include "benches/bench_run.h"
#include "benches/bench_tensor.h"
#include "devices/node_set_up.h"

namespace opsweep {

struct DpiTensor : BenchTensor {
  /// Of a result's image, the bytes that the bench has written.
  std::vector<bool> written;
  bool is_writable = false;
  /// Since its case last looked.
  bool is_changed = false;

  /// Where 64 bits of a word begin in the image, and how many bytes of them the word has.
  std::pair<int64_t, int64_t> part_of_word(int64_t index, int64_t part) const {
    constexpr int64_t part_bytes = 8;
    if (index < 0 || index >= image_bytes / word_bytes || part < 0 ||
        part * part_bytes >= word_bytes) {
      throw InputError("{} has {} words of {} bits, so no part {} of word {}", name,
                       image_bytes / word_bytes, 8 * word_bytes, part, index);
    }
    return {index * word_bytes + part * part_bytes,
            std::min(part_bytes, word_bytes - part * part_bytes)};
  }

  std::string_view read(int64_t offset, int64_t count) const {
    if (!image) {
      throw InputError("{} is a result, and has no values: `expected` has the reference's", name);
    }
    return std::string_view(*image).substr(offset, count);
  }

  void write(int64_t offset, const void* bytes, int64_t count) {
    if (!is_writable) {
      throw InputError("{} cannot be written: only a case's outputs and a variant's operands can",
                       name);
    }
    if (!image) {
      image.emplace(image_bytes, '\0');
      written.resize(image_bytes);
    }
    std::memcpy(&(*image)[offset], bytes, count);
    is_changed = true;
    if (!written.empty()) {
      std::fill_n(written.begin() + offset, count, true);
    }
  }

  std::optional<int64_t> first_unwritten() const {
    for (int64_t i = 0; i < type.elements(); ++i) {
      const auto first = written.begin() + (written.empty() ? 0 : offset_of(i));
      if (written.empty() || std::count(first, first + size_of(type.dtype), false) > 0) {
        return i;
      }
    }
    return std::nullopt;
  }
};

/// A drawn case, or a variant of one: a copy whose operands a scoreboard may change.
class DpiCase {
 public:
  DpiCase(std::shared_ptr<BenchRun> run, std::shared_ptr<const DrawnCase> drawn, bool is_variant)
      : run_(std::move(run)),
        drawn_(std::move(drawn)),
        graph_(graph_with_inputs(drawn_->test)),
        is_variant_(is_variant) {
    for (const auto& [name, value] : graph_.values) {
      DpiTensor& tensor = tensors_[name] = {lay_out(name, value, run_->layout())};
      tensor.is_writable = is_variant ? tensor.image.has_value() : graph_.is_output(name);
    }
  }

  DpiCase* variant() const { return new DpiCase(run_, drawn_, true); }
  const Case& test() const { return drawn_->test; }
  const Result& result() const { return result_.value(); }

  const Node& node(int index) const { return graph_.nodes.at(index); }
  DpiTensor* tensor(const std::string& name) { return name.empty() ? nullptr : &tensors_.at(name); }

  /// An attribute, or a list of the set-up. Null if the node has neither.
  const PlainAttribute* parameter(int index, const std::string& name) {
    // A variant's bias may have been written since.
    if (is_variant_ && take_operands()) {
      parameters_.clear();
    }
    const auto [entry, is_new] = parameters_.try_emplace(index);
    if (is_new) {
      const NodeView view(graph_, node(index));
      entry->second = plain_attributes(view);
      for (auto& [list, values] : set_up_of(view, run_->arithmetic())) {
        entry->second[list] = {std::move(values)};
      }
    }
    const auto found = entry->second.find(name);
    return found == entry->second.end() ? nullptr : &found->second;
  }

  /// Runs the reference on the operands as they now are. The tensors stay where they were.
  DpiTensor* predict(int output) {
    if (is_variant_ && take_operands()) {
      parameters_.clear();
    }
    Case own = test();
    own.graph = graph_;
    for (size_t i = 0; i < own.inputs.size(); ++i) {
      own.inputs[i] = graph_.value(graph_.inputs[i]).data.value();
    }
    const std::string& name = graph_.outputs.at(output);
    const Value value{graph_.value(name).type, false,
                      expected_outputs(own, run_->arithmetic()).at(output)};
    return &(expected_[output] = {lay_out(name, value, run_->layout())});
  }

  void check(int64_t cycles) {
    std::vector<std::string> images;
    for (const std::string& name : graph_.outputs) {
      const DpiTensor& output = tensors_.at(name);
      if (const std::optional<int64_t> missing = output.first_unwritten()) {
        return fail(fmt::format("element {} of output {} was never given, or only with X or Z",
                                *missing, images.size()));
      }
      images.push_back(output.image.value_or(""));
    }
    result_ = run_->check(counted(), images, cycles < 0 ? std::nullopt : std::optional(cycles));
  }

  void skip(const std::string& why) { result_ = run_->skip(counted(), why); }
  void fail(const std::string& why) { result_ = run_->fail(counted(), why); }

 private:
  const DrawnCase& counted() const {
    if (is_variant_) {
      throw InputError("a variant is no case of the run, so it takes no result");
    }
    return *drawn_;
  }

  /// Returns whether any had changed.
  bool take_operands() {
    const MemoryLayout& layout = run_->layout();
    bool has_changed = false;
    for (auto& [name, tensor] : tensors_) {
      if (tensor.is_writable && std::exchange(tensor.is_changed, false)) {
        Value& value = graph_.value(name);
        const TensorType stored{tensor.type.dtype, tensor.type.shape};
        value.data = layout.from_stored(layout.from_image(stored, tensor.image.value()))
                         .viewed_as(value.type);
        has_changed = true;
      }
    }
    return has_changed;
  }

  std::shared_ptr<BenchRun> run_;
  std::shared_ptr<const DrawnCase> drawn_;
  Graph graph_;
  bool is_variant_;
  std::map<std::string, DpiTensor> tensors_;
  std::map<int, DpiTensor> expected_;
  std::map<int, std::map<std::string, PlainAttribute>> parameters_;
  std::optional<Result> result_;
};

}  // namespace opsweep
