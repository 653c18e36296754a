#pragma once

#include <vector>

#include "models/bpu/hw/cores.h"
#include "sim/mac_kernel.h"

namespace opsweep::bpu {

/// The multipliers. They are one byte wide, so 16-bit operands take a pass for each part.
class MacArray {
 public:
  /// Takes a tile's operands, which must outlive the calls that follow.
  void load(const ConvTile& tile);

  /// Adds the products of some pixels, from the first on, to `sums`, which is laid out like that
  /// part of the output.
  void accumulate(int64_t first_pixel, std::span<int64_t> sums);

 private:
  /// One part of every input. The parts add up as Σ factor × (byte − zero).
  struct InputPlane {
    std::vector<uint8_t> bytes;
    int64_t factor = 1;
    uint8_t zero = 0;
  };

  /// One part of every weight: by group, or for a depthwise tile by tap.
  struct WeightPlane {
    int64_t factor = 1;
    std::vector<sim::PackedColumns> groups;
    std::vector<int8_t> by_tap;
  };

  void load_inputs(std::span<const std::byte> input);
  void load_weights(std::span<const std::byte> weights);
  void add_weight_plane(const int8_t* bytes, int64_t factor);
  void gather_patches(const InputPlane& input, int64_t group, int64_t first_pixel, int64_t pixels);
  void multiply_group(const InputPlane& input, const WeightPlane& weights, int64_t group,
                      std::span<int64_t> sums);
  void multiply_depthwise(const InputPlane& input, const WeightPlane& weights, int64_t first_pixel,
                          std::span<int64_t> sums);

  ConvCommand command_;
  std::vector<InputPlane> inputs_;
  std::vector<WeightPlane> weights_;
  /// What `weights_` was made from, since one tile after another has the same.
  std::vector<std::byte> held_weights_;
  std::array<int64_t, 4> held_shape_{};
  std::vector<uint8_t> patches_;
  std::vector<int32_t> products_;
};

}  // namespace opsweep::bpu
