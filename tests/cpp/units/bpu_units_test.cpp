#include <cmath>

#include "models/bpu/hw/units.h"
#include "units/bench.h"

namespace opsweep::bpu {
namespace {

using namespace bench;
using Int8s = std::vector<int8_t>;
using Int16s = std::vector<int16_t>;
using Int32s = std::vector<int32_t>;
using Int64s = std::vector<int64_t>;

constexpr Cycles pipeline = 5;

/// Small enough that a few elements fill the array and the lanes several times.
Config small_bpu() {
  return {.array_inputs = 4,
          .array_outputs = 5,
          .array_rows = 2,
          .array_columns = 3,
          .vector_bytes = 8,
          .pipeline_cycles = pipeline};
}

/// The time of a unit other than the convolution engine for so many bytes.
Cycles streamed(int bytes) { return pipeline + (bytes + 7) / 8; }

/// Rounds ties to even, and saturates.
template <class Integer>
Integer nearest(double value) {
  using Limits = std::numeric_limits<Integer>;
  return static_cast<Integer>(
      std::clamp<double>(std::nearbyint(value), Limits::min(), Limits::max()));
}

template <class T>
Operand operand(UnitBench& unit, const std::vector<T>& values) {
  return {unit.sram.place(values), sizeof(T)};
}

template <class T>
constexpr Operand result_of{result_address, sizeof(T)};

UnitBench conv_engine(const Config& config = small_bpu()) {
  return UnitBench([&] { return make_conv_engine(config, make_conv_core(config)); });
}

/// Two images of 5 × 4 pixels, padded and strided to 3 × 4, in two groups of three filters.
constexpr ConvCommand grouped_conv{
    .output = result_address,
    .rows = {.inputs = 5, .outputs = 3, .kernel = 3, .stride = 2, .lead = 1},
    .columns = {.inputs = 4, .outputs = 4, .kernel = 2, .stride = 1, .lead = 1},
    .images = 2,
    .groups = 2,
    .channels = 3,
    .filters = 3};
/// Each of two images has two blocks of rows, two of columns and two of output channels.
constexpr Cycles grouped_blocks = 2 * 2 * 2 * 2;
/// Each of three kernel rows has six terms, which take two steps.
constexpr Cycles grouped_steps = 3 * 2;
/// The last block leaves the accumulators and passes the requantiser.
constexpr Cycles conv_tail = 2;

/// Gives the command operands of noise, and returns their sums of products.
template <class Input, class Weight>
Int64s load_convolution(UnitBench& engine, ConvCommand& c) {
  const int rows = c.rows.inputs;
  const int columns = c.columns.inputs;
  const int filters = c.groups * c.filters;
  const int taps = c.rows.kernel * c.columns.kernel;
  const auto input = noise<Input>(c.images * rows * columns * c.groups * c.channels, 1);
  const auto weights = noise<Weight>(filters * taps * c.channels, 2);
  c.input = engine.sram.place(input);
  c.input_width = sizeof(Input);
  c.weights = engine.sram.place(weights);
  c.weight_width = sizeof(Weight);

  const auto sum_at = [&](int image, int y, int x, int filter) {
    int64_t sum = 0;
    for (int tap = 0; tap < taps; ++tap) {
      const int row = y * c.rows.stride - c.rows.lead + tap / c.columns.kernel;
      const int column = x * c.columns.stride - c.columns.lead + tap % c.columns.kernel;
      if (row < 0 || row >= rows || column < 0 || column >= columns) {
        continue;
      }
      const int pixel = (image * rows + row) * columns + column;
      for (uint32_t channel = 0; channel < c.channels; ++channel) {
        sum += input.at((pixel * c.groups + filter / c.filters) * c.channels + channel) *
               weights.at((filter * taps + tap) * c.channels + channel);
      }
    }
    return sum;
  };
  Int64s sums;
  for (uint32_t image = 0; image < c.images; ++image) {
    for (uint32_t y = 0; y < c.rows.outputs; ++y) {
      for (uint32_t x = 0; x < c.columns.outputs; ++x) {
        for (int filter = 0; filter < filters; ++filter) {
          sums.push_back(sum_at(image, y, x, filter));
        }
      }
    }
  }
  return sums;
}

TEST(BpuConvEngine, ConvolvesAndRequantisesEachChannel) {
  UnitBench engine = conv_engine();
  ConvCommand command = grouped_conv;
  const Int64s sums = load_convolution<int8_t, int8_t>(engine, command);
  // The later channels saturate often.
  const std::vector<ChannelParameters> channels{{0, {1, 9}},     {-900, {3, 10}}, {70'000, {1, 10}},
                                                {5000, {5, 11}}, {-1, {7, 9}},    {12, {1, 5}}};
  command.parameters = engine.sram.place(channels);
  Int8s expected;
  for (size_t i = 0; i < sums.size(); ++i) {
    const auto [bias, scale] = channels[i % channels.size()];
    expected.push_back(
        nearest<int8_t>(std::ldexp((sums[i] + bias) * scale.multiplier, -scale.shift)));
  }
  EXPECT_EQ(engine.execute(command), pipeline + grouped_blocks * grouped_steps + conv_tail);
  engine.expect_result(expected);
}

TEST(BpuConvEngine, ContinuesWideSumsAndEach16BitOperandDoublesTheSteps) {
  UnitBench engine = conv_engine();
  ConvCommand command = grouped_conv;
  command.output_width = 8;
  const Int64s first = load_convolution<int16_t, int16_t>(engine, command);
  EXPECT_EQ(engine.execute(command), pipeline + grouped_blocks * grouped_steps * 4 + conv_tail);
  engine.expect_result(first);

  Int64s total = load_convolution<int16_t, int8_t>(engine, command);
  std::ranges::transform(total, first, total.begin(), std::plus());
  command.partial = engine.sram.place(first);
  command.continues = true;
  EXPECT_EQ(engine.execute(command), pipeline + grouped_blocks * grouped_steps * 2 + conv_tail);
  engine.expect_result(total);
}

TEST(BpuConvEngine, DepthwiseGroupsShareABlockAndEachBlockWaitsToDrain) {
  Config config = small_bpu();
  config.drain_cycles = 7;
  UnitBench engine = conv_engine(config);
  ConvCommand command = grouped_conv;
  command.groups = 10;
  command.channels = 1;
  command.filters = 1;
  command.output_width = 8;
  const Int64s sums = load_convolution<int8_t, int8_t>(engine, command);
  // A kernel row is now one step. After the last drain only the requantiser's cycle is left.
  EXPECT_EQ(engine.execute(command), pipeline + grouped_blocks * (3 + 7) + 1);
  engine.expect_result(sums);
}

TEST(BpuConvEngine, RoundsTiesToEvenThenAddsTheResidualThenClamps) {
  UnitBench engine = conv_engine();
  engine.execute(ConvCommand{
      .input = engine.sram.place(Int8s{1, 3, 5, -20, 8, 40}),
      .weights = engine.sram.place(Int8s{1}),
      .parameters = engine.sram.place(std::vector<ChannelParameters>{{.scale = {1, 1}}}),
      .residual = engine.sram.place(Int8s{1, 1, 1, 7, -3, 1}),
      .output = result_address,
      .columns = {.inputs = 6, .outputs = 6},
      .residual_blend = {.first = 1, .second = 2},
      .residual_width = 1,
      .low = 0,
      .high = 6});
  engine.expect_result(Int8s{0 + 2, 2 + 2, 2 + 2, -10 + 14, 0, 6});
}

class BpuPoolUnit : public testing::Test {
 protected:
  /// 2 × 2 windows, two apart, on 3 × 3 pixels that are padded above and to the left.
  PoolCommand pool(Reduction reduction) {
    constexpr Slide slide{.inputs = 3, .outputs = 2, .kernel = 2, .stride = 2, .lead = 1};
    return {.input = operand(unit, Int16s{-8, -4, -6, 12, 1, 2, 20, 3, 4}),
            .output = result_of<int8_t>,
            .rows = slide,
            .columns = slide,
            .counted_rows = {0, 3},
            .counted_columns = {0, 3},
            .reduction = reduction};
  }

  UnitBench unit{[] { return make_pool_unit(small_bpu()); }};
};

TEST_F(BpuPoolUnit, AMaximumIgnoresPaddingButStreamsEveryTap) {
  EXPECT_EQ(unit.execute(pool(Reduction::maximum)), streamed(4 * 4 * sizeof(int16_t)));
  unit.expect_result(Int8s{-8, -4, 20, 4});
}

TEST_F(BpuPoolUnit, AnAverageDividesByTheCountedTaps) {
  PoolCommand command = pool(Reduction::sum);
  unit.execute(command);
  unit.expect_result(Int8s{-8, -10 / 2, 32 / 2, nearest<int8_t>(10 / 4.0)});
  command.counted_rows = {-1, 3};
  command.counted_columns = {-1, 3};
  unit.execute(command);
  unit.expect_result(Int8s{-8 / 4, nearest<int8_t>(-10 / 4.0), 32 / 4, nearest<int8_t>(10 / 4.0)});
}

TEST_F(BpuPoolUnit, ReducesTheMiddleAxisOnTopOfPartialSums) {
  const Int8s input = noise<int8_t>(2 * 5 * 3, 1);
  const Int64s partial{100, -200, 300, -400, 500, 1'000'000};
  Int16s expected;
  for (int i = 0; i < 6; ++i) {
    int64_t sum = partial[i];
    for (int step = 0; step < 5; ++step) {
      sum += input[(i / 3 * 5 + step) * 3 + i % 3];
    }
    expected.push_back(nearest<int16_t>(sum * 1.5 / 7));
  }
  EXPECT_EQ(unit.execute(ReduceCommand{.input = operand(unit, input),
                                       .partial = operand(unit, partial),
                                       .output = result_of<int16_t>,
                                       .outer = 2,
                                       .length = 5,
                                       .inner = 3,
                                       .divisor = 7,
                                       .scale = {3, 1}}),
            streamed(30));
  unit.expect_result(expected);
}

TEST_F(BpuPoolUnit, RanksEachLaneAndStreamsItsKeysOnceForEachStage) {
  RankCommand command{.input = operand(unit, Int8s{4, 9, -3, 9, 0, -1, -7, -2, -7, 5}),
                      .output = result_of<int32_t>,
                      .lanes = 2,
                      .length = 5,
                      .count = 3,
                      .result = Ranked::indices};
  constexpr int stages_for_three = 2;
  EXPECT_EQ(unit.execute(command), streamed(10 * sizeof(int32_t) * stages_for_three));
  unit.expect_result(Int32s{1, 3, 0, 4, 0, 2});
  command.last_wins = true;
  unit.execute(command);
  unit.expect_result(Int32s{3, 1, 0, 4, 0, 2});
  command.smallest = true;
  command.result = Ranked::values;
  unit.execute(command);
  unit.expect_result(Int32s{-3, 0, 4, -7, -7, -2});
}

TEST_F(BpuPoolUnit, MergesARankingWithTheBestSoFar) {
  RankCommand command{.input = operand(unit, Int8s{4, 9, -3}),
                      .output = result_of<int32_t>,
                      .length = 3,
                      .count = 2};
  unit.execute(command);
  command.best = operand(unit, unit.take_result<int32_t>(2));
  command.kept = 2;
  command.input = operand(unit, Int8s{1, 6, 2});
  command.first_index = 5000;
  command.result = Ranked::indices;
  unit.execute(command);
  unit.expect_result(Int32s{1, 5001});
}

class BpuElementwiseUnit : public testing::Test {
 protected:
  UnitBench unit{[] { return make_elementwise_unit(small_bpu()); }};
};

TEST_F(BpuElementwiseUnit, EachCombinationFollowsItsFormula) {
  // With factors of 3 and 2, the first two pairs are equal.
  const Int8s a{2, -4, 127, -128, -1, 0, 7, -9, 50};
  const Int8s b{3, -6, 127, 127, 5, -2, -1, 4, -60};
  const std::vector<std::pair<Combination, double (*)(double, double)>> formulas{
      {Combination::blend, [](double x, double y) { return (3 * x + 2 * y) / 4; }},
      {Combination::product, [](double x, double y) { return 3 * x * y / 4; }},
      {Combination::maximum, [](double x, double y) { return std::max(3 * x, 2 * y) / 4; }},
      {Combination::minimum, [](double x, double y) { return std::min(3 * x, 2 * y) / 4; }},
      {Combination::greater, [](double x, double y) { return 3 * x > 2 * y ? 1.0 : 0.0; }},
      {Combination::equal, [](double x, double y) { return 3 * x == 2 * y ? 1.0 : 0.0; }},
      {Combination::leaky, [](double x, double y) { return (x > 0 ? 3 * x : 2 * x * y) / 4; }},
      {Combination::floor, [](double x, double) { return std::floor(3 * x / 4); }}};
  for (const auto& [combination, formula] : formulas) {
    SCOPED_TRACE(static_cast<int>(combination));
    Int8s expected;
    for (size_t i = 0; i < a.size(); ++i) {
      expected.push_back(nearest<int8_t>(formula(a[i], b[i])));
    }
    EXPECT_EQ(unit.execute(ElementwiseCommand{.a = operand(unit, a),
                                              .b = operand(unit, b),
                                              .output = result_of<int8_t>,
                                              .counts = {1, 1, 1, 9},
                                              .blend = {.first = 3, .second = 2, .shift = 2},
                                              .combination = combination}),
              streamed(9));
    unit.expect_result(expected);
  }
}

TEST_F(BpuElementwiseUnit, BroadcastsAndClampsAllButA64BitOutput) {
  ElementwiseCommand command{.a = operand(unit, Int8s{10, 20}),
                             .b = operand(unit, Int16s{1, 2, -300}),
                             .output = result_of<int8_t>,
                             .counts = {2, 1, 3, 1},
                             .a_repeats = {false, false, true, false},
                             .b_repeats = {true, false, false, false},
                             .low = -5,
                             .high = 21};
  EXPECT_EQ(unit.execute(command), streamed(6 * sizeof(int16_t)));
  unit.expect_result(Int8s{11, 12, -5, 21, 21, -5});
  command.output = result_of<int64_t>;
  EXPECT_EQ(unit.execute(command), streamed(6 * sizeof(int64_t)));
  unit.expect_result(Int64s{11, 12, -290, 21, 22, -280});
}

TEST_F(BpuElementwiseUnit, AppliesAnAffineRecordToEachElement) {
  EXPECT_EQ(
      unit.execute(ElementwiseCommand{.a = operand(unit, Int8s{10, -20}),
                                      .b = operand(unit, std::vector<Affine>{{3, -1}, {-2, 5}}),
                                      .output = result_of<int8_t>,
                                      .counts = {1, 1, 1, 2},
                                      .blend = {.second = 4, .shift = 1},
                                      .combination = Combination::affine}),
      streamed(2 * sizeof(Affine)));
  unit.expect_result(Int8s{(10 * 3 - 1 * 4) / 2, (-20 * -2 + 5 * 4) / 2});
}

class BpuLutUnit : public testing::Test {
 protected:
  static constexpr Cycles stage = 1;

  UnitBench unit{[] { return make_lut_unit(small_bpu(), make_lut_core(small_bpu())); }};
};

TEST_F(BpuLutUnit, InterpolatesBetweenKnots) {
  const Int32s knots{0, 100, -60, 1000};
  Int8s input;
  Int16s expected;
  for (int offset = 0; offset < 3 * 16; ++offset) {
    const double along = offset % 16 / 16.0;
    const double value = knots[offset / 16] * (1 - along) + knots[offset / 16 + 1] * along;
    input.push_back(offset - 20);
    expected.push_back(nearest<int16_t>(value / 2));
  }
  EXPECT_EQ(unit.execute(LutCommand{.input = operand(unit, input),
                                    .output = result_of<int16_t>,
                                    .table = unit.sram.place(knots),
                                    .knots = 4,
                                    .count = 48,
                                    .first_code = -20,
                                    .segment_bits = 4,
                                    .shift = 1}),
            streamed(48 * sizeof(int16_t)) + stage);
  unit.expect_result(expected);
}

TEST_F(BpuLutUnit, GivesEachByteItsOwnKnot) {
  const Int8s entries = noise<int8_t>(257, 1);
  // Over 256 bytes take a path of their own.
  for (const uint32_t count : {20, 300}) {
    const Int8s input = noise<int8_t>(count, 2);
    Int8s expected;
    for (const int8_t code : input) {
      expected.push_back(entries[code + 128]);
    }
    EXPECT_EQ(
        unit.execute(LutCommand{.input = operand(unit, input),
                                .output = result_of<int8_t>,
                                .table = unit.sram.place(Int32s(entries.begin(), entries.end())),
                                .knots = 257,
                                .count = count,
                                .first_code = -128}),
        streamed(count) + stage);
    unit.expect_result(expected);
  }
}

TEST_F(BpuLutUnit, NormalisesItsInputForAReciprocal) {
  // One segment, the chord of 4096 / x from 1 to 2, which is 3072 at 1.5.
  EXPECT_EQ(unit.execute(LutCommand{.input = operand(unit, Int32s{1, 2, 3, -4, 0}),
                                    .output = result_of<int16_t>,
                                    .table = unit.sram.place(Int32s{4096, 2048}),
                                    .knots = 2,
                                    .count = 5,
                                    .first_code = 1 << 20,
                                    .segment_bits = 20,
                                    .normalise = true}),
            streamed(5 * sizeof(int32_t)) + stage);
  unit.expect_result(Int16s{4096, 4096 / 2, 3072 / 2, -4096 / 4, INT16_MAX});
}

class BpuLayoutUnit : public testing::Test {
 protected:
  /// Takes the weights of both axes out of a blend.
  static constexpr Scale unweighted{1, 40};

  UnitBench unit{[] { return make_layout_unit(small_bpu()); }};
};

TEST_F(BpuLayoutUnit, TransposesAndRescales) {
  EXPECT_EQ(unit.execute(PermuteCommand{.input = operand(unit, Int8s{1, 2, 3, 4, 5, -128}),
                                        .output = result_of<int16_t>,
                                        .counts = {1, 1, 1, 1, 3, 2},
                                        .strides = {0, 0, 0, 0, 1, 3},
                                        .scale = {10, 0}}),
            streamed(6 * sizeof(int16_t)));
  unit.expect_result(Int16s{10, 40, 20, 50, 30, -1280});
}

TEST_F(BpuLayoutUnit, ResizesEachImageAndABlendStreamsFourTimes) {
  constexpr int32_t quarter = 1 << (ResizeStep::weight_bits - 2);
  const auto axis = [&](const std::vector<ResizeStep>& steps) {
    return ResizeCommand::Axis{.table = unit.sram.place(steps),
                               .inputs = 2,
                               .outputs = static_cast<uint32_t>(steps.size())};
  };
  ResizeCommand command{.input = operand(unit, Int16s{0, 40, 80, 200, -8, -16, -24, -32}),
                        .output = result_of<int16_t>,
                        .rows = axis({{0, 1, 2 * quarter}}),
                        .columns = axis({{0, 0, 0}, {0, 1, quarter}, {-1, 0, 0}}),
                        .images = 2,
                        .scale = unweighted,
                        .outside = 77,
                        .interpolates = true};
  EXPECT_EQ(unit.execute(command), streamed(4 * 6 * sizeof(int16_t)));
  unit.expect_result(Int16s{(0 + 80) / 2, (10 + 110) / 2, 77, (-8 - 24) / 2, (-10 - 26) / 2, 77});

  command.rows = axis({{1, 1, 0}});
  command.columns = axis({{0, 0, 0}, {1, 1, 0}, {1, 1, 0}});
  command.interpolates = false;
  EXPECT_EQ(unit.execute(command), streamed(6 * sizeof(int16_t)));
  unit.expect_result(Int16s{80, 200, 200, -24, -32, -32});
}

TEST_F(BpuLayoutUnit, GathersFromAStretchAndPaysACycleForEachIndex) {
  // The input is rows 2 to 4 of five.
  GatherCommand command{.input = operand(unit, Int16s{20, 21, 30, 31, 40, 41}),
                        .indices = operand(unit, Int32s{3, -1, 0}),
                        .partial = operand(unit, Int16s{-1, -2, -3, -4, -5, -6}),
                        .output = result_of<int16_t>,
                        .count = 3,
                        .inner = 2,
                        .length = 3,
                        .first = 2,
                        .axis_length = 5};
  EXPECT_EQ(unit.execute(command), streamed(6 * sizeof(int16_t)) + 3);
  unit.expect_result(Int16s{30, 31, 40, 41, -5, -6});

  command.indices = operand(unit, Int32s{2, 4, 1, 3, -2, -3});
  command.index_for_each_element = true;
  EXPECT_EQ(unit.execute(command), streamed(6 * sizeof(int16_t)) + 6);
  unit.expect_result(Int16s{20, 41, -3, 31, 30, 21});
}

TEST_F(BpuLayoutUnit, SamplesBetweenPixelsAndPaysACycleForEachPoint) {
  constexpr SampleCommand::Axis half_pixels{.reach = {1, 1}, .pixels = 3};
  // The centre, right of it, above and left of it, and half a pixel past the right edge.
  SampleCommand command{.input = operand(unit, Int8s{0, 4, 8, 20, 40, 60, 80, 100, 120}),
                        .grid = operand(unit, Int8s{0, 0, 1, 0, -1, -1, 3, 0}),
                        .output = result_of<int8_t>,
                        .rows = half_pixels,
                        .columns = half_pixels,
                        .band_rows = 3,
                        .points = 4,
                        .scale = unweighted,
                        .interpolates = true};
  EXPECT_EQ(unit.execute(command), streamed(4 * 4) + 4);
  unit.expect_result(Int8s{40, (40 + 60) / 2, (0 + 4 + 20 + 40) / 4, 60 / 2});
  command.clamps = true;
  unit.execute(command);
  unit.expect_result(Int8s{40, (40 + 60) / 2, (0 + 4 + 20 + 40) / 4, 60});
  // A point halfway goes to the even pixel.
  command.interpolates = false;
  EXPECT_EQ(unit.execute(command), streamed(4) + 4);
  unit.expect_result(Int8s{40, 60, 0, 60});
}

}  // namespace
}  // namespace opsweep::bpu
