#include <numeric>

#include "core/shape.h"
#include "core/vector_path.h"
#include "models/npu/hw/elements.h"
#include "models/npu/hw/lane_addresses.h"
#include "models/npu/hw/lane_alu.h"
#include "models/npu/hw/units.h"
#include "models/npu/timing.h"
#include "sim/byte_table.h"
#include "sim/unit.h"

namespace opsweep::npu {
namespace {

constexpr size_t levels = VectorCommand::levels;

const sim::Fault dead_lane("npu", "vector_lane_is_dead",
                           "The vector unit's last lane writes zeros.");
const sim::Fault lost_state("npu", "fold_restarts_at_tile_edge",
                            "A reduction that is cut across commands keeps only its last part.");

/// One command's program, run over a batch of lanes at a time.
class Execution {
 public:
  Execution(const VectorCommand& command, sim::Initiator& sram, std::vector<Register>& registers)
      : command_(command), sram_(sram), program_(command.length), registers_(registers) {
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(program_));
    std::ranges::copy(sram.direct(command.program, bytes.size()), bytes.begin());
    for (size_t i = 0; i < program_.size(); ++i) {
      prepare(program_[i], i);
    }
  }

  void run(std::vector<std::byte>& result) {
    const size_t lanes = iterations(command_, 0, command_.lane_levels);
    const size_t steps = iterations(command_, command_.lane_levels, levels);
    const DType type = command_.finishes ? program_.back().type : DType::int64;
    result.resize(lanes * size_of(type));
    if (lanes > 4 * byte_values && maps_bytes_to_bytes()) {
      return translate(result);
    }
    for (first_ = 0; first_ < lanes; first_ += count_) {
      count_ = std::min(Register().size(), lanes - first_);
      output_ = &result[first_ * size_of(type)];
      if (body_end_ > 0) {
        start_fold();
        for (size_t step = 0; step < steps; ++step) {
          issue(0, body_end_, step);
        }
      }
      if (command_.finishes) {
        issue(body_end_, program_.size(), 0);
      } else {
        write_integers(registers_[state_].data(), type, count_, output_);
      }
    }
  }

 private:
  struct Stream {
    const std::byte* array = nullptr;
    LaneRuns lanes{1};
    std::vector<int32_t> steps;
  };

  static constexpr size_t byte_values = 256;

  bool maps_bytes_to_bytes() const {
    const auto load = std::ranges::find(program_, Opcode::load, &Instruction::opcode);
    return body_end_ == 0 && size_of(program_.back().type) == 1 &&
           std::ranges::count(program_, Opcode::load, &Instruction::opcode) == 1 &&
           size_of(load->type) == 1;
  }

  /// Many bytes have only so many results, so the program runs once for each value.
  void translate(std::vector<std::byte>& result) {
    std::array<uint8_t, byte_values> values{};
    sim::ByteTable results{};
    std::iota(values.begin(), values.end(), 0);
    Stream& stream = streams_[std::ranges::find(program_, Opcode::load, &Instruction::opcode)->a];
    const Stream given = std::move(stream);
    stream = {reinterpret_cast<const std::byte*>(values.data()), LaneRuns(byte_values), {0}};
    count_ = byte_values;
    output_ = results.data();
    issue(0, program_.size(), 0);
    std::byte* to = result.data();
    for (const int32_t start : given.lanes.starts) {
      to = sim::look_up_bytes(results, std::span(given.array + start, given.lanes.length), to);
    }
  }

  void prepare(const Instruction& instruction, size_t index) {
    if (instruction.opcode == Opcode::constant) {
      registers_[index].fill(instruction.immediate);
    } else if (instruction.opcode == Opcode::state) {
      state_ = index;
    } else if (instruction.opcode == Opcode::commit) {
      body_end_ = index + 1;
    } else if (instruction.opcode == Opcode::load) {
      Stream& stream = streams_.at(instruction.a);
      stream.lanes = {command_, instruction.a};
      stream.steps = offsets_of(command_, instruction.a, command_.lane_levels, levels);
      stream.steps.resize(std::max<size_t>(stream.steps.size(), 1));
      const int64_t elements =
          stream.lanes.starts.back() + stream.steps.back() + stream.lanes.length;
      stream.array =
          sram_
              .direct(command_.streams[instruction.a].address, elements * size_of(instruction.type))
              .data();
    }
  }

  void start_fold() {
    if (command_.resumes) {
      constexpr size_t width = VectorCommand::state_bytes;
      read_integers(sram_.direct(command_.states + first_ * width, count_ * width).data(),
                    DType::int64, count_, registers_[state_].data());
    } else {
      registers_[state_].fill(program_[state_].immediate);
    }
  }

  void issue(size_t first, size_t last, size_t step) {
    for (size_t i = first; i < last; ++i) {
      const Instruction& instruction = program_[i];
      switch (instruction.opcode) {
        case Opcode::constant:
        case Opcode::state:
          break;
        case Opcode::load:
          load(instruction, step, registers_[i]);
          break;
        case Opcode::lookup:
          look_up(instruction, registers_[i]);
          break;
        case Opcode::commit:
          std::copy_n(registers_[instruction.a].begin(), count_, registers_[state_].begin());
          break;
        case Opcode::store:
        case Opcode::saturate:
          store(instruction, registers_[i]);
          break;
        default:
          execute_in_lanes(instruction, registers_, count_, registers_[i]);
      }
    }
  }

  void load(const Instruction& instruction, size_t step, Register& result) const {
    const Stream& stream = streams_[instruction.a];
    with_element(instruction.type, [&]<class Element>(Element) {
      vectorised([&] {
        stream.lanes.load<Element>(stream.array + stream.steps[step] * sizeof(Element),
                                   instruction.immediate, first_, count_, result.data());
      });
    });
  }

  void look_up(const Instruction& instruction, Register& result) {
    const int64_t entries = instruction.immediate;
    const std::byte* table =
        sram_.direct(command_.table, entries * size_of(instruction.type)).data();
    const int64_t* chosen = registers_[instruction.a].data();
    with_element(instruction.type, [&]<class Element>(Element) {
      std::transform(chosen, chosen + count_, result.begin(), [=](int64_t entry) {
        return word_at<Element>(table, std::clamp<int64_t>(entry, 0, entries - 1), 0);
      });
    });
  }

  void store(const Instruction& instruction, Register& held) {
    const Register& words = registers_[instruction.a];
    if (instruction.on_reals) {
      const auto reals = std::bit_cast<std::array<double, Register().size()>>(words);
      write_reals(reals.data(), instruction.type, count_, output_);
    } else if (instruction.opcode == Opcode::saturate) {
      const int64_t zero_point = instruction.immediate;
      const int64_t low = lowest_of(instruction.type) - zero_point;
      const int64_t high = highest_of(instruction.type) - zero_point;
      vectorised([&] {
        std::transform(words.begin(), words.begin() + count_, held.begin(), [=](int64_t word) {
          return std::min(std::max(word, low), high) + zero_point;
        });
      });
      write_integers(held.data(), instruction.type, count_, output_);
    } else {
      write_integers(words.data(), instruction.type, count_, output_);
    }
  }

  const VectorCommand& command_;
  sim::Initiator& sram_;
  std::vector<Instruction> program_;
  std::vector<Register>& registers_;
  std::array<Stream, VectorCommand::most_streams> streams_;
  size_t state_ = 0;
  size_t body_end_ = 0;
  /// The batch of lanes, and where its results go.
  size_t first_ = 0;
  size_t count_ = 0;
  std::byte* output_ = nullptr;
};

/// Runs elementwise work, pools and reductions as programs. A command takes pipeline_cycles, and
/// then for each vector_lanes lanes a cycle for each vector_slots instructions.
class VectorUnit : public sim::ComputeUnit {
 public:
  VectorUnit(const sc_core::sc_module_name& name, const Config& config)
      : ComputeUnit(name), config_(config) {}

 private:
  sim::Work work(const sim::Descriptor& descriptor) const override {
    return work_of(descriptor, config_);
  }

  uint32_t compute(const sim::Descriptor& descriptor, std::vector<std::byte>& result) override {
    auto command = descriptor.as<VectorCommand>();
    command.resumes = config_.fault.either<bool>(lost_state, command.resumes, false);
    Execution(command, sram, registers_).run(result);
    const size_t lanes = iterations(command, 0, command.lane_levels);
    config_.fault.inject(dead_lane, [&] {
      for (size_t lane = config_.vector_lanes - 1; lane < lanes; lane += config_.vector_lanes) {
        const size_t width = result.size() / lanes;
        std::fill_n(&result[lane * width], width, std::byte{0});
      }
    });
    return command.output;
  }

  Config config_;
  std::vector<Register> registers_{VectorCommand::most_instructions + 1};
};

}  // namespace

std::unique_ptr<sim::Unit> make_vector_unit(const Config& config) {
  return std::make_unique<VectorUnit>("vector", config);
}

}  // namespace opsweep::npu
