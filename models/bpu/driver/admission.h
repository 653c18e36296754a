#pragma once

#include "core/ops/operator.h"
#include "models/bpu/config.h"

namespace opsweep::bpu {

/// The driver cannot take a node.
class Declined : public Error {
 public:
  using Error::Error;
};

/// The sizes of the address generators and line buffers, which bound what a layer may be.
namespace capacity {
constexpr int64_t batch = 1 << 12;
/// For the layers that use part of the batch counter for a loop of their own.
constexpr int64_t short_batch = 1 << 7;
constexpr int64_t dimension = 1 << 16;
constexpr int64_t tensor_bytes = 1 << 30;
constexpr int64_t loop_levels = 10;
constexpr int64_t channels = 1 << 13;
constexpr int64_t window = 1 << 8;
/// For a layer that takes a tensor of any rank.
constexpr int64_t any_rank = INT64_MAX;
}  // namespace capacity

/// The checks that a lowering makes before it takes a node. Each throws Declined.
class Admission {
 public:
  Admission(const NodeView& node, const Config& config, bool forced)
      : node_(node), config_(config), forced_(forced) {}

  const NodeView& node() const { return node_; }
  const Config& config() const { return config_; }
  /// The same request for another node, such as a part of this one.
  Admission about(const NodeView& other) const { return {other, config_, forced_}; }

  void require(bool condition, std::string_view what_is_needed) const;
  void at_most(std::string_view what, int64_t value, int64_t most) const;
  void within(std::string_view what, int64_t value, int64_t least, int64_t most) const;

  /// Data operands and outputs hold symmetric codes, of the given types.
  void codes(TypeSet inputs = {DType::int8, DType::int16},
             TypeSet outputs = {DType::int8, DType::int16}) const;
  /// The same for the data operands alone, where the outputs are indices or truth values.
  void input_codes(TypeSet inputs = {DType::int8, DType::int16}) const;
  static void require_codes(const TensorType& type, TypeSet allowed = {DType::int8, DType::int16});
  /// These inputs are constants if they are present.
  void constants(std::initializer_list<size_t> inputs, std::string_view what) const;
  /// Feature maps have a rank in this range, and dimensions and sizes that the DMA can address.
  void feature_maps(int64_t least_rank = 4, int64_t most_rank = 4) const;
  void feature_map_bytes() const;
  /// For operators that lose accuracy in fixed point, and stay on the CPU unless the user asks.
  void only_if_forced() const { require(forced_, "run_on_bpu"); }

 private:
  std::vector<const TensorType*> maps() const;

  const NodeView& node_;
  const Config& config_;
  bool forced_;
};

}  // namespace opsweep::bpu
