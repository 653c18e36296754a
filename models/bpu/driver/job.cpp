#include "models/bpu/driver/job.h"

#include <algorithm>

#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/views.h"

namespace opsweep::bpu {
namespace {

const sim::Fault outlet_scale("bpu", "concat_outlet_skips_rescaling",
                              "A result that goes straight into a Concat keeps its own scale.",
                              {.reach = Reach::graph});
const sim::Fault outlet_offset(
    "bpu", "concat_outlet_assumes_equal_parts",
    "A result that goes straight into a Concat is placed as if the parts before it had its size.",
    {.reach = Reach::graph});

}  // namespace

View Job::output(const NodeView& node, size_t index, const std::optional<AxisOrder>& order) {
  View array = sim::Job::output(node, index, order);
  const std::string& name = node.node().outputs[index];
  // Outlets of outlets would carry each tile down a whole chain of Concats at once.
  if (!placed_.insert(name).second || node.node().op == "Concat" || array.rank() != 4 ||
      array != View::dense(array.address, array.width, array.shape, channels_last)) {
    return array;
  }
  const Graph& graph = node.graph();
  open_outlets(graph, {name}, array);
  for (const Node* reader : graph.consumers(name)) {
    if (const NodeView split(graph, *reader);
        reader->op == "Split" && is_pending(reader) && split.axis() == 1 && keeps_codes(split)) {
      open_outlets(graph, reader->outputs, array);
    }
  }
  return array;
}

View Job::output_like_inputs(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && !node.is_constant(i) && node.shape(i) == node.output().shape &&
        node.shape(i).size() <= ElementwiseCommand::levels) {
      const View like = input(node, i);
      // Among axes of one element the order is arbitrary, and the usual one opens outlets.
      const View usual = like.rank() == 4 ? like.permuted(channels_last).merged() : like.merged();
      if (usual.rank() > 0 && usual.strides.back() != like.width) {
        return output(node, 0, like.memory_order());
      }
      break;
    }
  }
  return output(node);
}

void Job::open_outlets(const Graph& graph, const std::vector<std::string>& parts,
                       const View& array) {
  for (const Node* reader : graph.consumers(parts[0])) {
    const NodeView concat(graph, *reader);
    if (reader->op != "Concat" || !is_pending(reader) || concat.axis() != 1 ||
        size_of(concat.output().dtype) != array.width) {
      continue;
    }
    const auto found = std::ranges::search(reader->inputs, parts);
    if (found.empty()) {
      continue;
    }
    const size_t first = found.begin() - reader->inputs.begin();
    int64_t channel = 0;
    for (size_t i = 0; i < first; ++i) {
      channel += concat.shape(i)[1];
    }
    fault().inject(outlet_offset, [&] {
      channel = std::min(static_cast<int64_t>(first) * concat.shape(first)[1],
                         concat.output().shape[1] - array.shape[1]);
    });
    Scale scale = encode_rescale(concat.input(first), concat.output());
    fault().inject(outlet_scale, [&] { scale = encode_rescale(concat.output(), concat.output()); });
    outlets_.push_back({array, reader, first, parts.size(),
                        output(concat).sliced(1, channel, array.shape[1]), scale});
  }
}

std::optional<View> Job::Outlet::place_of(const View& tile) const {
  const int64_t pixel_bytes = array.strides[3];
  const int64_t offset = tile.address - array.address;
  View moved = tile;
  moved.address = place.address + offset / pixel_bytes * place.strides[3] + offset % pixel_bytes;
  int64_t end_in_pixel = offset % pixel_bytes + tile.width;
  for (size_t axis = 0; axis < tile.rank(); ++axis) {
    if (const int64_t stride = tile.strides[axis]; stride % pixel_bytes == 0) {
      moved.strides[axis] = stride / pixel_bytes * place.strides[3];
    } else if (stride > 0) {
      end_in_pixel += (tile.shape[axis] - 1) * stride;
    } else {
      return std::nullopt;
    }
  }
  return end_in_pixel <= pixel_bytes ? std::optional(moved) : std::nullopt;
}

void Job::store(const Buffer& buffer, const View& view) {
  sim::Job::store(buffer, view);
  for (Outlet& outlet : outlets_) {
    if (const int64_t offset = view.address - outlet.array.address;
        offset < 0 || offset >= outlet.array.bytes() || view.bytes() == 0) {
      continue;
    }
    const std::optional<View> place = outlet.place_of(view);
    if (!place) {
      outlet.broken = true;
    } else {
      outlet.used = true;
      const int64_t count = element_count(view.shape);
      const Buffer rescaled = allocate(view.width, count);
      PermuteCommand command{.input = {buffer.address, static_cast<uint8_t>(view.width)},
                             .output = operand(rescaled),
                             .scale = outlet.scale};
      command.counts.back() = count;
      command.strides.back() = 1;
      emit(command, {buffer}, rescaled);
      sim::Job::store(rescaled, *place);
    }
  }
}

bool Job::has_delivered(const NodeView& concat, size_t input) const {
  return std::ranges::any_of(outlets_, [&](const Outlet& outlet) {
    return outlet.concat == &concat.node() && outlet.used && !outlet.broken &&
           input >= outlet.first_input && input < outlet.first_input + outlet.inputs;
  });
}

}  // namespace opsweep::bpu
