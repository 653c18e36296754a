#include <algorithm>
#include <utility>

#include "models/npu/driver/passes.h"
#include "sim/driver/tiling.h"

namespace opsweep::npu {
namespace {

template <class Values>
Values joined(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The box of a stream's elements that a tile of the loops reads.
Tile footprint(const Stream& stream, const Tile& loops) {
  Tile box{Shape(stream.data.view.rank()), Shape(stream.data.view.rank(), 1)};
  for (size_t level = 0; level < loops.size.size(); ++level) {
    if (const auto [axis, step] = stream.moves[level]; step != 0) {
      box.start[axis] += loops.start[level] * step;
      box.size[axis] = loops.size[level] == 0 ? 0 : box.size[axis] + (loops.size[level] - 1) * step;
    }
  }
  return box;
}

/// One pass. Its lane loops run in the order of the output's memory.
class VectorPass {
 public:
  VectorPass(Job& job, std::vector<Stream> inputs, Shape steps, const Data& output)
      : job_(job), inputs_(std::move(inputs)), steps_(std::move(steps)) {
    const AxisOrder order = output.view.memory_order();
    output_ = output.view.permuted(order);
    for (Stream& stream : inputs_) {
      const std::vector<Stream::Move> moves = stream.moves;
      std::ranges::transform(order, stream.moves.begin(), [&](size_t axis) { return moves[axis]; });
      residents_.emplace_back(job);
    }
    step_size_ = fit_steps();
  }

  void emit(const Microcode& code) {
    VectorCommand command = command_for(code.instructions());
    const Buffer program = job_.load(job_.table(code.instructions()));
    const Buffer table = code.table() ? job_.load(code.table()->view) : Buffer();
    command.program = program.address;
    command.table = table.address;
    std::vector<Tile> step_tiles = sim::tiles_of(steps_, step_size_);
    if (step_tiles.empty()) {
      step_tiles = {{Shape(steps_.size()), step_size_}};
    }
    for (const Tile& lanes : sim::tiles_of(output_.shape, fit_lanes())) {
      Buffer held;
      for (const Tile& steps : step_tiles) {
        command.resumes = &steps != &step_tiles.front();
        command.finishes = &steps == &step_tiles.back();
        command.states = held.address;
        std::vector<Buffer> reads = load(lanes, steps, command);
        reads.insert(reads.end(), {program, table, held});
        held = job_.allocate(command.finishes ? output_.width : VectorCommand::state_bytes,
                             element_count(lanes.size));
        command.output = held.address;
        command.output_width = held.width;
        job_.emit(command, reads, held);
      }
      job_.store(held, output_.tile(lanes));
    }
  }

 private:
  static VectorCommand command_for(const std::vector<Instruction>& program) {
    VectorCommand command{.length = static_cast<uint8_t>(program.size())};
    for (const Instruction& instruction : program) {
      if (instruction.opcode == Opcode::commit) {
        command.step_issues = std::exchange(command.final_issues, 0);
      } else if (instruction.opcode != Opcode::constant && instruction.opcode != Opcode::state) {
        ++command.final_issues;
      }
    }
    return command;
  }

  bool fits(const Shape& lanes, const Shape& steps) const {
    const Tile loops{Shape(lanes.size() + steps.size()), joined(lanes, steps)};
    const auto has_room = [&](const Shape& shape, int64_t width) {
      return element_count(shape) <=
             std::min(job_.buffer_bytes() / width, VectorCommand::most_elements);
    };
    const auto holds = [&](const Stream& stream) {
      return has_room(footprint(stream, loops).size, stream.data.view.width);
    };
    const size_t levels = loops.size.size() - std::ranges::count(loops.size, 1);
    return levels <= VectorCommand::levels &&
           element_count(steps) <= VectorCommand::most_elements &&
           has_room(lanes, steps == steps_ ? output_.width : VectorCommand::state_bytes) &&
           std::ranges::all_of(inputs_, holds);
  }

  /// As many steps as fit beside one vector of lanes. Cutting the outer loops first keeps their
  /// order.
  Shape fit_steps() const {
    if (element_count(steps_) == 0) {
      Shape none(steps_.size(), 1);
      none.front() = 0;
      return none;
    }
    Shape lanes(output_.rank(), 1);
    const Shape one_step(steps_.size(), 1);
    if (const auto inner = innermost(output_)) {
      lanes[*inner] = std::min(output_.shape[*inner], job_.config().vector_lanes);
      lanes = sim::fit_outer_first(lanes, [&](const Shape& size) { return fits(size, one_step); });
    }
    return sim::fit_outer_first(steps_, [&](const Shape& size) { return fits(lanes, size); });
  }

  /// Square tiles keep the runs long on both sides where the first input lies in another order.
  Shape fit_lanes() const {
    const std::optional<size_t> inner = innermost(output_);
    const bool crosses = inner && steps_.empty() && !inputs_.empty() &&
                         inputs_[0].moves[*inner].step != 0 &&
                         inputs_[0].moves[*inner].axis != innermost(inputs_[0].data.view);
    const auto fit =
        crosses && output_.rank() <= VectorCommand::levels ? sim::fit_evenly : sim::fit_outer_first;
    return fit(output_.shape, [&](const Shape& size) { return fits(size, step_size_); });
  }

  /// The axis of several elements that has the least stride.
  static std::optional<size_t> innermost(const View& view) {
    std::optional<size_t> found;
    for (const size_t axis : view.memory_order()) {
      found = view.shape[axis] > 1 ? axis : found;
    }
    return found;
  }

  /// Loads each stream's footprint in its own memory order, and sets the command's loops.
  std::vector<Buffer> load(const Tile& lanes, const Tile& steps, VectorCommand& command) {
    const Tile loops{joined(lanes.start, steps.start), joined(lanes.size, steps.size)};
    std::vector<size_t> levels;
    command.counts.fill(1);
    command.lane_levels = lanes.size.size() - std::ranges::count(lanes.size, 1);
    for (size_t level = 0; level < loops.size.size(); ++level) {
      if (loops.size[level] != 1) {
        command.counts.at(levels.size()) = loops.size[level];
        levels.push_back(level);
      }
    }
    std::vector<Buffer> buffers;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const View& view = inputs_[i].data.view;
      const Tile box = footprint(inputs_[i], loops);
      const AxisOrder order = view.memory_order();
      const View in_sram = View::dense(0, 1, box.size, order);
      buffers.push_back(view.bytes() == 0 ? Buffer()
                                          : residents_[i].load(view.tile(box).permuted(order)));
      VectorCommand::Stream& stream = command.streams.at(i) = {
          .address = buffers.back().address, .width = static_cast<uint8_t>(buffers.back().width)};
      for (size_t j = 0; j < levels.size(); ++j) {
        const auto [axis, step] = inputs_[i].moves[levels[j]];
        stream.strides[j] = step == 0 ? 0 : step * in_sram.strides[axis];
      }
    }
    return buffers;
  }

  Job& job_;
  std::vector<Stream> inputs_;
  std::vector<sim::Resident> residents_;
  Shape steps_;
  Shape step_size_;
  View output_;
};

}  // namespace

void run_loops(Job& job, const std::vector<Stream>& inputs, const Shape& steps, const Data& output,
               const Program& program) {
  if (output.view.bytes() == 0) {
    return;
  }
  std::vector<Format> formats;
  for (const Stream& stream : inputs) {
    formats.push_back(stream.data.format);
  }
  Microcode code(job.numerics(), std::move(formats), output.format);
  program(code);
  VectorPass(job, inputs, steps, output).emit(code);
}

void reduce(Job& job, const std::vector<Data>& inputs, const Shape& whole, const Data& output,
            const Program& program) {
  std::vector<size_t> level_of_axis;
  Shape steps;
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    const bool folds = output.shape()[axis] != whole[axis];
    level_of_axis.push_back(folds ? whole.size() + steps.size() : axis);
    steps.insert(steps.end(), folds ? 1 : 0, whole[axis]);
  }
  std::vector<Stream> streams;
  for (const Data& input : inputs) {
    const View view = input.view.with_rank(whole.size());
    Stream stream{input.seen_as(view), std::vector<Stream::Move>(whole.size() + steps.size())};
    for (size_t axis = 0; axis < whole.size(); ++axis) {
      const bool repeats = view.shape[axis] == 1 || view.strides[axis] == 0;
      stream.moves[level_of_axis[axis]] = {axis, repeats ? 0 : 1};
    }
    streams.push_back(std::move(stream));
  }
  run_loops(job, streams, steps, output, program);
}

void map(Job& job, const std::vector<Data>& inputs, const Data& output, const Program& program) {
  reduce(job, inputs, output.shape(), output, program);
}

}  // namespace opsweep::npu
