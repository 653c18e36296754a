// The cascades are chosen by dynamic programming over where each one ends. Their cost is rough, and
// only proposes: the search judges the whole schedule that results.

#include "sim/driver/cascades.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace opsweep::sim {

const Fault unawaited_halo(
    "In a cascade, a tile does not wait for the last of the tiles that make its input.",
    {.reach = Reach::graph});

namespace {

/// It keeps the choice linear in the number of layers.
constexpr uint32_t longest_cascade = 24;
/// Not the true bandwidth: if the proposals changed with that, a faster bus could lose a good one.
constexpr double nominal_bytes_per_cycle = 8;
/// Traffic that hides behind compute still takes the bus from weights, and costs energy.
constexpr double hidden_traffic_weight = 0.3;
/// A cascade leaves less room to prefetch into, so it has to gain something.
constexpr double cascade_surcharge = 1.01;

class CascadeCosts {
 public:
  CascadeCosts(const Listing& listing, const std::vector<Layer>& layers, int64_t sram_bytes)
      : layers_(layers),
        room_(sram_bytes - listing.tile_space()),
        holds_constants_apart_(listing.largest_buffer(true) > 0 ||
                               std::ranges::none_of(listing.regions, &Region::constant)),
        arrays_(listing.regions.size()) {
    std::vector<double> grains_before{0};
    for (size_t i = 0; i < layers.size(); ++i) {
      grains_before.push_back(grains_before.back() + layers[i].grain);
      for (const Layer::Traffic& traffic : layers[i].traffic) {
        arrays_[traffic.region].layers.include(i);
      }
    }
    for (size_t i = 0; i < arrays_.size(); ++i) {
      if (Array& array = arrays_[i]; array.layers.is_used()) {
        // Its last reader lags behind its first writer by the grain of each layer on the way.
        const double lag = grains_before[array.layers.last + 1] - grains_before[array.layers.first];
        array.movable = listing.regions[i].movable;
        array.bytes = listing.regions[i].range.size();
        array.rolling_bytes = std::llround(static_cast<double>(array.bytes) * std::min(lag, 1.0));
      }
    }
  }

  /// In cycles, of the cascades of one, two and more layers from `begin`, as far as they can be.
  std::vector<double> from(uint32_t begin) {
    std::vector<double> costs;
    std::vector<Array*> touched;
    std::array<Cycles, max_queues> busy{};
    int64_t constants = 0;
    int64_t next_constants = 0;
    for (uint32_t last = begin; last < layers_.size() && last < begin + longest_cascade; ++last) {
      const Layer& layer = layers_[last];
      constants += layer.constant_bytes;
      next_constants = std::max(next_constants, layer.constant_bytes);
      const int64_t room = room_ - constants - next_constants;
      if (last > begin && (room < 0 || layer.overwrites || !holds_constants_apart_)) {
        break;
      }
      std::ranges::transform(busy, layer.busy, busy.begin(), std::plus());
      for (const Layer::Traffic& traffic : layer.traffic) {
        Array& array = arrays_[traffic.region];
        if (array.traffic == 0) {
          touched.push_back(&array);
        }
        array.traffic += traffic.bytes;
      }
      const double on_bus =
          static_cast<double>(spilled(touched, {begin, last}, room)) / nominal_bytes_per_cycle;
      const double overlapped = std::max(static_cast<double>(std::ranges::max(busy)), on_bus);
      costs.push_back(overlapped * (last > begin ? cascade_surcharge : 1) +
                      hidden_traffic_weight * on_bus);
    }
    for (Array* array : touched) {
      array->traffic = 0;
    }
    return costs;
  }

 private:
  struct Array {
    Life layers;
    bool movable = false;
    int64_t bytes = 0;
    int64_t rolling_bytes = 0;
    /// Within the cascade that is being costed.
    int64_t traffic = 0;
  };

  /// The traffic of the arrays that find no room. Those that roll within the cascade choose first.
  static int64_t spilled(const std::vector<Array*>& arrays, Life cascade, int64_t room) {
    int64_t traffic = 0;
    for (const bool rolling : {true, false}) {
      for (const Array* array : arrays) {
        const bool rolls =
            array->layers.first >= cascade.first && array->layers.last <= cascade.last;
        const int64_t bytes = rolls ? array->rolling_bytes : array->bytes;
        if (rolls == rolling && array->movable && bytes <= room) {
          room -= bytes;
        } else if (rolls == rolling) {
          traffic += array->traffic;
        }
      }
    }
    return traffic;
  }

  const std::vector<Layer>& layers_;
  int64_t room_;
  bool holds_constants_apart_;
  std::vector<Array> arrays_;
};

/// Gives out the tiles of one cascade after another.
class TileTurns {
 public:
  TileTurns(const std::vector<Layer>& layers, const ActiveFault& fault)
      : layers_(layers), done_(layers.size()) {
    fault.corrupt(unawaited_halo, unawaited_, 1);
  }

  /// Readers go first, which keeps the rolling buffers short. But a tile that needs the very last
  /// one would leave its unit waiting for that one's store, so it lets another go before it.
  const Layer::TileSteps* next(Cascade cascade) {
    std::optional<uint32_t> source;
    std::optional<uint32_t> hurried;
    for (uint32_t i = cascade.end; i-- > cascade.begin;) {
      if (!is_ready(i)) {
        continue;
      }
      if (layers_[i].suppliers_end <= cascade.begin) {
        source = !source || progress(i) <= progress(*source) ? i : *source;
      } else if (!needs_latest(i)) {
        return take(i);
      } else if (!hurried) {
        hurried = i;
      }
    }
    const std::optional<uint32_t> chosen = source ? source : hurried;
    return chosen ? take(*chosen) : nullptr;
  }

 private:
  const std::vector<Layer::Need>& needs(uint32_t layer) const {
    return layers_[layer].tiles[done_[layer]].needs;
  }

  bool is_ready(uint32_t layer) const {
    return done_[layer] < layers_[layer].tiles.size() &&
           std::ranges::all_of(
               needs(layer),
               [&](Layer::Need need) { return done_[need.layer] + unawaited_ >= need.tiles; });
  }

  bool needs_latest(uint32_t layer) const {
    return std::ranges::any_of(needs(layer), [&](Layer::Need need) {
      return need.layer == latest_ && need.tiles == done_[latest_];
    });
  }

  double progress(uint32_t layer) const {
    return static_cast<double>(done_[layer]) / static_cast<double>(layers_[layer].tiles.size());
  }

  const Layer::TileSteps* take(uint32_t layer) {
    latest_ = layer;
    return &layers_[layer].tiles[done_[layer]++];
  }

  const std::vector<Layer>& layers_;
  std::vector<uint32_t> done_;
  uint32_t latest_ = 0;
  uint32_t unawaited_ = 0;
};

}  // namespace

std::vector<Cascade> choose_cascades(const Listing& listing, const std::vector<Layer>& layers,
                                     int64_t sram_bytes) {
  struct Way {
    double cost = INFINITY;
    uint32_t last_begin = 0;
  };
  CascadeCosts costs(listing, layers, sram_bytes);
  // The cheapest way through each number of layers.
  std::vector<Way> ways(layers.size() + 1);
  ways[0].cost = 0;
  for (uint32_t begin = 0; begin < layers.size(); ++begin) {
    uint32_t end = begin;
    for (const double cost : costs.from(begin)) {
      if (Way& way = ways[++end]; ways[begin].cost + cost < way.cost) {
        way = {ways[begin].cost + cost, begin};
      }
    }
  }
  std::vector<Cascade> cascades;
  for (uint32_t end = layers.size(); end > 0; end = ways[end].last_begin) {
    cascades.push_back({ways[end].last_begin, end});
  }
  std::ranges::reverse(cascades);
  return cascades;
}

Order interleave(const std::vector<Layer>& layers, const std::vector<Cascade>& cascades,
                 const ActiveFault& fault) {
  Order order;
  TileTurns turns(layers, fault);
  for (const Cascade cascade : cascades) {
    while (const Layer::TileSteps* tile = turns.next(cascade)) {
      for (uint32_t step = tile->begin; step < tile->end; ++step) {
        order.push_back(step);
      }
    }
  }
  return order;
}

}  // namespace opsweep::sim
