#include "models/bpu/hw/ranker.h"

#include <algorithm>
#include <functional>

namespace opsweep::bpu {
namespace {

const sim::Fault unstable("bpu", "ranker_prefers_last",
                          "Among equal values the ranker takes the last, not the first.");
const sim::Fault narrow_index("bpu", "ranker_index_is_12_bits",
                              "The ranker's index counter wraps after 4,096 elements.");

constexpr int index_bits = 16;
constexpr int64_t index_mask = (1 << index_bits) - 1;

}  // namespace

Lanes rank(const RankCommand& command, const Lanes& input, const Lanes& best, const Lanes& earlier,
           const Config& config) {
  // Inverting a field's bits reverses its order.
  const int64_t value_flip = command.smallest ? -1 : 0;
  const int64_t index_flip =
      config.fault.either<int64_t>(unstable, command.last_wins ? 0 : index_mask, 0);
  const int64_t counter_mask = config.fault.either<int64_t>(narrow_index, index_mask, 0xfff);
  Lanes output;
  Lanes keys;
  for (int64_t lane = 0; lane < command.lanes; ++lane) {
    keys.assign(best.begin() + lane * command.kept, best.begin() + (lane + 1) * command.kept);
    const int64_t ceiling = command.taken > 0 ? earlier[(lane + 1) * command.taken - 1] : INT64_MAX;
    for (int64_t i = 0; i < command.length; ++i) {
      const int64_t key = ((input[lane * command.length + i] ^ value_flip) << index_bits) |
                          ((command.first_index + i) ^ index_flip);
      if (key < ceiling) {
        keys.push_back(key);
      }
    }
    keys.resize(std::max<size_t>(keys.size(), command.count), INT32_MIN);
    std::partial_sort(keys.begin(), keys.begin() + command.count, keys.end(), std::greater());
    output.insert(output.end(), keys.begin(), keys.begin() + command.count);
  }
  const Requantiser requantiser(config);
  for (int64_t& key : output) {
    if (command.result == Ranked::values) {
      key =
          requantiser.scale((key >> index_bits) ^ value_flip, command.scale, command.output.width);
    } else if (command.result == Ranked::indices) {
      key = (key ^ index_flip) & counter_mask;
    }
  }
  return output;
}

}  // namespace opsweep::bpu
