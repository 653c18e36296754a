#include "sim/driver/layers.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace opsweep::sim {
namespace {

/// Remembers which tile last wrote each address of DRAM.
class Writers {
 public:
  void visit(Range range, const auto& visitor) const {
    for (auto part = std::prev(parts_.upper_bound(range.begin));
         part != parts_.end() && part->first < range.end; ++part) {
      if (part->second.tiles > 0) {
        visitor(part->second);
      }
    }
  }

  void write(Range range, Layer::Need writer) {
    const Layer::Need beyond = std::prev(parts_.upper_bound(range.end))->second;
    parts_.erase(parts_.lower_bound(range.begin), parts_.lower_bound(range.end));
    parts_[range.end] = beyond;
    parts_[range.begin] = writer;
  }

 private:
  /// Each entry holds up to the next one's address.
  std::map<int64_t, Layer::Need> parts_{{INT64_MIN, {}}};
};

bool begins_tile(const std::vector<Step>& steps, size_t i) {
  const uint8_t queue = steps[i].descriptor.queue;
  return i == 0 || steps[i].node != steps[i - 1].node ||
         (steps[i - 1].descriptor.queue == store_queue &&
          (queue == load_queue || queue == prefetch_queue));
}

/// A node's next pass begins with a tile that loads only arrays that are new to the layer, and uses
/// no buffer of an earlier tile.
std::vector<Layer> cut_into_tiles(const std::vector<Step>& steps,
                                  const std::vector<Life>& buffers) {
  std::vector<Layer> layers;
  std::set<uint32_t> layers_sources;
  size_t buffers_end = 0;
  for (uint32_t begin = 0, end = 0; begin < steps.size(); begin = end) {
    const bool shares_buffers = buffers_end > begin;
    std::vector<uint32_t> sources;
    do {
      if (steps[end].descriptor.queue == load_queue) {
        sources.push_back(steps[end].touches[0].region);
      }
      buffers_end = std::max(buffers_end, buffers[steps[end].written].last + 1);
      ++end;
    } while (end < steps.size() && !begins_tile(steps, end));
    const bool begins_pass =
        !sources.empty() && std::ranges::none_of(sources, [&](uint32_t source) {
          return layers_sources.contains(source);
        });
    if (begin == 0 ||
        (!shares_buffers && (begins_pass || steps[begin].node != steps[begin - 1].node))) {
      layers.emplace_back();
      layers_sources.clear();
    }
    layers_sources.insert(sources.begin(), sources.end());
    layers.back().tiles.push_back({begin, end});
    for (const Step& step : std::span(steps).subspan(begin, end - begin)) {
      layers.back().busy[step.descriptor.queue] += step.is_transfer() ? 0 : step.work.cycles;
    }
  }
  return layers;
}

void add_need(Layer& layer, Layer::TileSteps& tile, Layer::Need need) {
  layer.suppliers_end = std::max(layer.suppliers_end, need.layer + 1);
  const auto known = std::ranges::find(tile.needs, need.layer, &Layer::Need::layer);
  if (known == tile.needs.end()) {
    tile.needs.push_back(need);
  } else {
    known->tiles = std::max(known->tiles, need.tiles);
  }
}

/// A write needs the earlier writers of its range too, so that the last of them stands for all.
void find_needs(const Listing& listing, std::vector<Layer>& layers) {
  Writers writers;
  std::vector<uint32_t> first_readers(listing.regions.size(), UINT32_MAX);
  for (uint32_t index = 0; index < layers.size(); ++index) {
    Layer& layer = layers[index];
    for (uint32_t done = 0; done < layer.tiles.size(); ++done) {
      Layer::TileSteps& tile = layer.tiles[done];
      for (uint32_t step = tile.begin; step < tile.end; ++step) {
        for (const Touch& touched : listing.steps[step].touches) {
          writers.visit(touched.range, [&](Layer::Need need) {
            if (need.layer != index) {
              add_need(layer, tile, need);
            }
          });
          uint32_t& first_reader = first_readers[touched.region];
          if (touched.writes) {
            writers.write(touched.range, {index, done + 1});
            layer.overwrites = layer.overwrites || first_reader < index;
          } else {
            first_reader = std::min(first_reader, index);
          }
        }
      }
    }
  }
}

/// Going backwards, an array's window reaches from the lowest address that is still to come to the
/// end of each transfer.
void measure_arrays(const Listing& listing, Layer& layer) {
  struct Use {
    int64_t traffic = 0;
    int64_t lowest = INT64_MAX;
    int64_t window = 0;
  };
  std::map<uint32_t, Use> uses;
  for (uint32_t i = layer.tiles.back().end; i-- > layer.tiles.front().begin;) {
    const Step& step = listing.steps[i];
    if (step.descriptor.queue == load_queue || step.descriptor.queue == store_queue) {
      const Touch& touched = step.touches[0];
      Use& use = uses[touched.region];
      use.traffic += step.descriptor.as<Transfer>().bytes();
      use.lowest = std::min(use.lowest, touched.range.begin);
      use.window = std::max(use.window, touched.range.end - use.lowest);
    }
  }
  int64_t windows = 0;
  int64_t sizes = 0;
  for (const auto& [region, use] : uses) {
    layer.traffic.push_back({region, use.traffic});
    windows += use.window;
    sizes += listing.regions[region].range.size();
  }
  layer.grain = sizes == 0 ? 1 : static_cast<double>(windows) / static_cast<double>(sizes);
}

void measure_constants(const Listing& listing, const std::vector<Life>& lives,
                       std::vector<Layer>& layers) {
  std::vector<int64_t> changes(listing.steps.size() + 1);
  for (size_t i = 0; i < lives.size(); ++i) {
    if (const BufferSize& buffer = listing.buffers[i];
        buffer.holds_constants && lives[i].is_used()) {
      changes[lives[i].first] += buffer.bytes;
      changes[lives[i].last + 1] -= buffer.bytes;
    }
  }
  int64_t held = 0;
  for (Layer& layer : layers) {
    for (uint32_t i = layer.tiles.front().begin; i < layer.tiles.back().end; ++i) {
      held += changes[i];
      layer.constant_bytes = std::max(layer.constant_bytes, held);
    }
  }
}

}  // namespace

std::vector<Layer> layers_of(const Listing& listing) {
  const std::vector<Life> lives = lives_of_buffers(listing, serial_order(listing));
  std::vector<Layer> layers = cut_into_tiles(listing.steps, lives);
  find_needs(listing, layers);
  for (Layer& layer : layers) {
    measure_arrays(listing, layer);
  }
  measure_constants(listing, lives, layers);
  return layers;
}

}  // namespace opsweep::sim
