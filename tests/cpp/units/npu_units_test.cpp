#include <bit>
#include <cmath>

#include "models/npu/hw/units.h"
#include "units/bench.h"

namespace opsweep::npu {
namespace {

using namespace bench;
using Codes = std::vector<uint8_t>;
using Int32s = std::vector<int32_t>;
using Floats = std::vector<float>;
using Doubles = std::vector<double>;
using Program = std::vector<Instruction>;

constexpr Cycles npu_pipeline = 3;
constexpr Cycles npu_dram_latency = 30;

/// Small enough that a few elements fill the array and the lanes several times.
Config small_npu() {
  return {.dram_latency = npu_dram_latency,
          .array_rows = 4,
          .array_columns = 2,
          .vector_lanes = 4,
          .vector_slots = 2,
          .pipeline_cycles = npu_pipeline};
}

class NpuSystolicArray : public testing::Test {
 protected:
  /// One group's time: each fold loads four rows, streams, and drains through the skew.
  static Cycles block(int folds, int streaming_cycles) {
    constexpr Cycles skew = 4 + 2 - 2;
    constexpr Cycles output_stages = 2;
    return folds * (4 + streaming_cycles + skew) + output_stages;
  }

  UnitBench array{[] { return make_systolic_array(small_npu(), make_integer_core(small_npu())); }};
};

TEST_F(NpuSystolicArray, ConvolvesCodesAndRoundsTwice) {
  const Codes input = noise<uint8_t>(5 * 4 * 2 * 3, 1);
  const Codes weights = noise<uint8_t>(2 * 3 * 2 * 2 * 3, 2);
  const Int32s bias{0, 5000, -7000, 123, -1, 20'000};
  std::vector<Scale> scales;
  for (int filter = 0; filter < 6; ++filter) {
    scales.push_back({.multiplier = 5'000'000 + 2'000'000 * filter, .high_shift = 31, .shift = 1});
  }
  // The rows are strided, the columns dilated, and both padded.
  const ArrayCommand command{
      .input = array.sram.place(input),
      .weights = array.sram.place(weights),
      .bias = array.sram.place(bias),
      .scales = array.sram.place(scales),
      .output = result_address,
      .rows = {.inputs = 5, .outputs = 3, .taps = 2, .stride = 2, .first = -1},
      .columns = {.inputs = 4, .outputs = 4, .taps = 2, .tap_step = 2, .first = -1},
      .groups = 2,
      .channels = 3,
      .filters = 3,
      .input_zero = 120,
      .weight_zero = 135,
      .output_zero = 100,
      .low = 60,
      .high = 150,
      .has_bias = true};

  const auto sum_at = [&](int y, int x, int filter) {
    double sum = bias[filter];
    for (int tap = 0; tap < 4; ++tap) {
      const int row = -1 + 2 * y + tap / 2;
      const int column = -1 + x + 2 * (tap % 2);
      if (row < 0 || row >= 5 || column < 0 || column >= 4) {
        continue;
      }
      for (int channel = 0; channel < 3; ++channel) {
        sum += (input.at(((row * 4 + column) * 2 + filter / 3) * 3 + channel) - 120) *
               (weights.at((filter * 4 + tap) * 3 + channel) - 135);
      }
    }
    return sum;
  };
  Codes expected;
  for (int pixel = 0; pixel < 12; ++pixel) {
    for (int filter = 0; filter < 6; ++filter) {
      const double product = sum_at(pixel / 4, pixel % 4, filter) * scales[filter].multiplier;
      const double high_half = std::floor(product / 0x1p31 + 0.5);
      expected.push_back(std::clamp(100 + std::lround(high_half / 2), 60L, 150L));
    }
  }
  // Twelve terms are three folds, and three filters two.
  EXPECT_EQ(array.execute(command), npu_pipeline + 2 * block(3 * 2, 12));
  array.expect_result(expected);
}

TEST_F(NpuSystolicArray, ResumesPartialSumsAndTakesA16BitCodeInTwoCycles) {
  ArrayCommand command{.input = array.sram.place(std::vector<int16_t>{1000, -2000, 300, 4}),
                       .weights = array.sram.place(std::vector<int8_t>{3, -5}),
                       .scales = array.sram.place(std::vector<Scale>{{.multiplier = 1}}),
                       .output = result_address,
                       .images = 2,
                       .channels = 2,
                       .low = INT16_MIN,
                       .high = INT16_MAX,
                       .input_type = DType::int16,
                       .weight_type = DType::int8,
                       .output_type = DType::int16,
                       .finishes = false};
  EXPECT_EQ(array.execute(command), npu_pipeline + block(1, 2 * 2));
  array.expect_result(std::vector<int64_t>{3000 + 10'000, 900 - 20});

  command.partial_sums = array.sram.place(std::vector<int64_t>{30'000, -1000});
  command.resumes = true;
  command.finishes = true;
  array.execute(command);
  array.expect_result(std::vector<int16_t>{INT16_MAX, 880 - 1000});
}

TEST_F(NpuSystolicArray, ConvolvesFloatsWithTheirTapsInnermost) {
  const ArrayCommand command{.input = array.sram.place(Floats{1, 2, 3, 4, 5, 6}),
                             .weights = array.sram.place(Floats{1, 10, 100, 1000}),
                             .bias = array.sram.place(Doubles{0.25}),
                             .scales = array.sram.place(Doubles{2}),
                             .output = result_address,
                             .columns = {.inputs = 3, .outputs = 2, .taps = 2},
                             .channels = 2,
                             .input_type = DType::float32,
                             .weight_type = DType::float32,
                             .output_type = DType::float32,
                             .has_bias = true};
  // A cell takes each float32 operand in two halves.
  EXPECT_EQ(array.execute(command), npu_pipeline + block(1, 2 * 2 * 2));
  array.expect_result(Floats{2 * 4231 + 0.25, 2 * 6453 + 0.25});
}

TEST_F(NpuSystolicArray, AFloat16AccumulatorLosesWhatAFloat32OneKeeps) {
  // Above 2048 a float16 counts in twos, so 2048 + 1 is a tie that rounds back.
  using Halves = std::vector<uint16_t>;
  constexpr uint16_t half_1 = 0x3c00;
  constexpr uint16_t half_2048 = 0x6800;
  constexpr uint16_t half_2050 = 0x6801;
  ArrayCommand command{.input = array.sram.place(Halves{half_2048, half_1, half_1}),
                       .weights = array.sram.place(Halves(3, half_1)),
                       .scales = array.sram.place(Doubles{1}),
                       .output = result_address,
                       .channels = 3,
                       .input_type = DType::float16,
                       .weight_type = DType::float16,
                       .output_type = DType::float16};
  EXPECT_EQ(array.execute(command), npu_pipeline + block(1, 1));
  array.expect_result(Halves{half_2050});
  command.accumulator = DType::float16;
  array.execute(command);
  array.expect_result(Halves{half_2048});
}

TEST_F(NpuSystolicArray, DecodesRecordsOfNibblesInTheTimeOfFloats) {
  // Each record has a scale of 2^(byte − 127), a zero point, and three codes from the low nibble
  // on.
  const Codes records{128, 0x01, 0x83, 0x07, 126, 0x0e, 0x0f, 0x55};
  const ArrayCommand command{.input = array.sram.place(Floats{1, 10, 100, 1000}),
                             .weights = array.sram.place(records),
                             .scales = array.sram.place(Doubles{1}),
                             .output = result_address,
                             .channels = 4,
                             .input_type = DType::float32,
                             .weight_type = DType::int4,
                             .output_type = DType::float32,
                             .records_have_zero_points = true,
                             .record_scale_type = DType::float8_e8m0fnu,
                             .record_terms = 3};
  EXPECT_EQ(array.execute(command), npu_pipeline + block(1, 2 * 2));
  array.expect_result(
      Floats{2 * ((3 - 1) + 10 * (-8 - 1) + 100 * (7 - 1)) + 1000 * (-1 + 2) * 0.5});
}

class NpuVectorUnit : public testing::Test {
 protected:
  Cycles execute(VectorCommand command, const Program& program) {
    command.program = unit.sram.place(program);
    command.length = program.size();
    command.output = result_address;
    return unit.execute(command);
  }

  UnitBench unit{[] { return make_vector_unit(small_npu()); }};
};

TEST_F(NpuVectorUnit, AddsABroadcastRowThenScalesAndSaturates) {
  const Codes matrix = noise<uint8_t>(3 * 5, 1);
  const std::vector<int8_t> row{-100, -1, 0, 1, 100};
  const Program program{
      {.opcode = Opcode::load, .a = 0, .type = DType::uint8, .immediate = 128},
      {.opcode = Opcode::load, .a = 1, .type = DType::int8},
      {.opcode = Opcode::add, .a = 0, .b = 1},
      {.opcode = Opcode::constant, .immediate = 3},
      {.opcode = Opcode::constant, .immediate = 1},
      {.opcode = Opcode::scale, .a = 2, .b = 3, .c = 4, .rounding = Rounding::half_away},
      {.opcode = Opcode::saturate, .a = 5, .type = DType::uint8, .immediate = 100}};
  VectorCommand command{.counts = {3, 5, 1, 1, 1, 1, 1}, .lane_levels = 2, .final_issues = 5};
  command.streams[0] = {unit.sram.place(matrix), {5, 1}};
  command.streams[1] = {unit.sram.place(row), {0, 1}};
  Codes expected;
  for (int i = 0; i < 15; ++i) {
    expected.push_back(
        std::clamp(100 + std::lround((matrix[i] - 128 + row[i % 5]) * 1.5), 0L, 255L));
  }
  // Fifteen lanes are four batches, and five instructions three cycles.
  EXPECT_EQ(execute(command, program), npu_pipeline + 4 * 3);
  unit.expect_result(expected);
}

TEST_F(NpuVectorUnit, FoldsEachLaneAndResumesFromItsStates) {
  const Program sum{{.opcode = Opcode::state, .immediate = 1000},
                    {.opcode = Opcode::load, .type = DType::uint8},
                    {.opcode = Opcode::add, .a = 0, .b = 1},
                    {.opcode = Opcode::commit, .a = 2},
                    {.opcode = Opcode::store, .a = 0, .type = DType::int32}};
  VectorCommand command{
      .counts = {5, 3, 1, 1, 1, 1, 1}, .lane_levels = 1, .step_issues = 3, .final_issues = 1};
  command.streams[0] = {
      unit.sram.place(Codes{1, 2, 3, 4, 5, 10, 20, 30, 40, 50, 200, 0, 200, 0, 200}), {1, 5}};
  // Each of two batches takes three steps of two cycles, and a cycle to store.
  EXPECT_EQ(execute(command, sum), npu_pipeline + 2 * (3 * 2 + 1));
  unit.expect_result(Int32s{1211, 1022, 1233, 1044, 1255});

  command.finishes = false;
  execute(command, sum);
  command.states = unit.sram.place(unit.take_result<int64_t>(5));
  command.resumes = true;
  command.finishes = true;
  execute(command, sum);
  unit.expect_result(Int32s{1422, 1044, 1466, 1088, 1510});
}

TEST_F(NpuVectorUnit, LooksBytesUpInATable) {
  const Codes table = noise<uint8_t>(256, 1);
  const Program program{{.opcode = Opcode::load, .type = DType::uint8},
                        {.opcode = Opcode::lookup, .type = DType::uint8, .immediate = 256},
                        {.opcode = Opcode::store, .a = 1, .type = DType::uint8}};
  // Over 1,024 bytes take a path of their own.
  for (const uint16_t count : {600, 1200}) {
    const Codes input = noise<uint8_t>(count, 2);
    VectorCommand command{.table = unit.sram.place(table),
                          .counts = {count, 1, 1, 1, 1, 1, 1},
                          .lane_levels = 1,
                          .final_issues = 3};
    command.streams[0] = {unit.sram.place(input), {1}};
    Codes expected;
    for (const uint8_t code : input) {
      expected.push_back(table[code]);
    }
    EXPECT_EQ(execute(command, program), npu_pipeline + count / 4 * 2);
    unit.expect_result(expected);
  }
}

TEST_F(NpuVectorUnit, ComputesOnReals) {
  const Program program{
      {.opcode = Opcode::load, .on_reals = true, .type = DType::float32},
      {.opcode = Opcode::function, .a = 0, .on_reals = true, .function = Function::sqrt},
      {.opcode = Opcode::constant, .immediate = std::bit_cast<int64_t>(3.0)},
      {.opcode = Opcode::divide, .a = 1, .b = 2, .on_reals = true},
      {.opcode = Opcode::store, .a = 3, .on_reals = true, .type = DType::float32}};
  VectorCommand command{.counts = {4, 1, 1, 1, 1, 1, 1}, .lane_levels = 1, .final_issues = 4};
  command.streams[0] = {unit.sram.place(Floats{0, 1, 2.25, 81}), {1}};
  EXPECT_EQ(execute(command, program), npu_pipeline + 2);
  unit.expect_result(Floats{0, 1.0F / 3, 0.5, 3});
}

class NpuScalarCore : public testing::Test {
 protected:
  using Operands = std::vector<ScalarOperand>;

  /// An array of int32 in DRAM.
  ScalarOperand array(const Int32s& values, std::array<int64_t, 4> shape) {
    return {core.dram.place(values), {.type = DType::int32}, shape};
  }

  Int32s values_of(const ScalarOperand& operand) {
    return core.dram.read<int32_t>(operand.address, operand.elements());
  }

  static uint64_t beats_of(const Operands& operands) {
    uint64_t beats = 0;
    for (const ScalarOperand& operand : operands) {
      beats += (operand.elements() * sizeof(int32_t) + 15) / 16;
    }
    return beats;
  }

  /// Runs a routine and checks its time.
  template <class Settings = std::byte>
  void call(Routine routine, const Operands& inputs, const Operands& outputs,
            const Settings& settings = {}) {
    Operands table = inputs;
    table.insert(table.end(), outputs.begin(), outputs.end());
    const uint64_t beats_read = (table.size() * sizeof(ScalarOperand) + 15) / 16 + beats_of(inputs);
    constexpr Cycles instructions = 77;
    ScalarCommand command{.table = core.dram.place(table),
                          .instructions = instructions,
                          .routine = routine,
                          .inputs = static_cast<uint8_t>(inputs.size()),
                          .outputs = static_cast<uint8_t>(outputs.size())};
    std::memcpy(command.settings.data(), &settings, sizeof settings);
    const Cycles reading = npu_dram_latency + beats_read * cycles_per_beat;
    const Cycles writing = npu_dram_latency + beats_of(outputs) * cycles_per_beat;
    EXPECT_EQ(core.execute(command), reading + npu_pipeline + instructions + writing);
  }

  UnitBench core{[] { return make_scalar_core(small_npu()); }};
};

TEST_F(NpuScalarCore, RanksAsItsSettingsSay) {
  const ScalarOperand data = array({4, 9, -3, 9, -3}, {1, 5, 1, 1});
  const ScalarOperand indices = array(Int32s(3), {1, 3, 1, 1});
  const ScalarOperand values = array(Int32s(3), {1, 3, 1, 1});
  call(Routine::rank, {data}, {indices, values}, RankSettings{});
  EXPECT_EQ(values_of(indices), (Int32s{1, 3, 0}));
  EXPECT_EQ(values_of(values), (Int32s{9, 9, 4}));
  call(Routine::rank, {data}, {indices, values},
       RankSettings{.largest = false, .prefers_last = true});
  EXPECT_EQ(values_of(indices), (Int32s{4, 2, 0}));
  EXPECT_EQ(values_of(values), (Int32s{-3, -3, 4}));
}

TEST_F(NpuScalarCore, GathersRowsCountedFromEitherEnd) {
  const ScalarOperand result = array(Int32s(4), {1, 2, 2, 1});
  call(Routine::gather,
       {array({10, 11, 20, 21, 30, 31}, {1, 3, 2, 1}), array({-1, 1}, {2, 1, 1, 1})}, {result});
  EXPECT_EQ(values_of(result), (Int32s{30, 31, 20, 21}));
}

TEST_F(NpuScalarCore, ScattersSlicesIntoACopyOfItsData) {
  const ScalarOperand data = array({10, 11, 20, 21, 30, 31}, {6, 1, 1, 1});
  const ScalarOperand sizes = array({3}, {1, 1, 1, 1});
  const ScalarOperand indices = array({2, 0}, {2, 1, 1, 1});
  const ScalarOperand updates = array({1, 2, 3, 4}, {2, 2, 1, 1});
  const ScalarOperand result = array(Int32s(6), {6, 1, 1, 1});
  call(Routine::scatter, {data, sizes, indices, updates}, {result}, ScatterSettings{});
  EXPECT_EQ(values_of(result), (Int32s{3, 4, 20, 21, 1, 2}));
}

TEST_F(NpuScalarCore, OneHotLeavesARowOffForAnIndexOutOfRange) {
  const ScalarOperand result = array(Int32s(9), {3, 3, 1, 1});
  call(Routine::one_hot, {array({1, -1, 3}, {3, 1, 1, 1}), array({5, 8}, {2, 1, 1, 1})}, {result},
       OneHotSettings{});
  EXPECT_EQ(values_of(result), (Int32s{5, 8, 5, 5, 5, 8, 5, 5, 5}));
}

}  // namespace
}  // namespace opsweep::npu
