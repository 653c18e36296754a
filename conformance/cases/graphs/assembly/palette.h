#pragma once

#include "conformance/cases/graphs/assembly/setting.h"

namespace opsweep {

/// The opsets at which most of the target's rows can share a model, the usual one first.
std::vector<int> graph_opsets(const Target& target);

/// The rows that graphs of one type and opset can be made of. It works out only what it is asked,
/// and remembers that. Settings refer to it.
class Palette {
 public:
  /// A row's plainest node in one type, with the best placement that was found for it.
  struct Base {
    Setting setting;
    Draft draft;
    Placement documented;
  };

  Palette(const Target& target, CaseType type, int opset);
  Palette(const Palette&) = delete;
  Palette& operator=(const Palette&) = delete;

  const Target& target() const { return target_; }
  const CaseType& type() const { return type_; }
  int opset() const { return opset_; }
  const std::vector<const Row*>& rows() const { return rows_; }
  /// The rows that share a builder, in the order of their first.
  const std::vector<std::vector<const Row*>>& families() const { return families_; }
  /// A feature map of the palette's type.
  TensorType tensor(Shape shape) const;

  /// In the palette's type, or in its own first type if it computes on no real numbers. Null if the
  /// list supports no such node.
  const Base* base(const Row& row);
  /// One with an open input of this element type.
  const Base* base_reading(const Row& row, const TensorType& input);
  /// As fit_sizes.
  const std::optional<Params>& fit(const Setting& setting, const Demand& demand);

 private:
  const Base* base_in(const Row& row, const std::string& type);

  const Target& target_;
  CaseType type_;
  int opset_;
  std::vector<const Row*> rows_;
  std::vector<std::vector<const Row*>> families_;
  std::map<const Row*, CaseSpace> spaces_;
  std::map<std::pair<const Row*, std::string>, std::optional<Base>> bases_;
  std::map<std::pair<const Row*, std::vector<int64_t>>, std::optional<Params>> fits_;
};

}  // namespace opsweep
