// Each tuned reference kernel beside its plain twin.

#include <algorithm>
#include <cfloat>

#include <gtest/gtest.h>

#include "compiler/real_run.h"
#include "core/random.h"
#include "graphs.h"
#include "reference_ops/fixed/tabulation.h"
#include "reference_ops/float/exact_sum.h"
#include "reference_ops/float/precise.h"
#include "reference_ops/float/products.h"
#include "reference_ops/shifted_plane.h"
#include "reference_ops/statistics.h"
#include "reference_ops/taps.h"

namespace opsweep {
namespace {

using Integers = std::vector<int64_t>;

double wide_real(Random& random) {
  return std::ldexp(static_cast<double>(random.integer(-9999999, 9999999)),
                    static_cast<int>(random.integer(-26, -20)));
}

/// Mostly ordinary values; or small integers, whose sums tie and cancel; or a few special ones.
Tensor floats_of_kind(Random& random, const Shape& shape, int64_t kind) {
  constexpr std::array<double, 7> special{0.0, -0.0, HUGE_VAL, -HUGE_VAL, NAN, FLT_MAX, 0x1p-149};
  Tensor tensor({DType::float32, shape});
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double whole = static_cast<double>(random.integer(-1, 1)) * (i % 5 == 0 ? 0x1p24 : 1);
    const bool is_special = kind == 2 && random.chance(0.02);
    const double usual = kind == 1 ? whole : wide_real(random);
    tensor.set_real(i, is_special ? special.at(random.integer(0, 6)) : usual);
  }
  return tensor;
}

Tensor random_codes(Random& random, const Shape& shape, DType type, bool asymmetric) {
  const auto zero = static_cast<int32_t>(asymmetric ? random.integer(0, 100) : 0);
  const float scale = static_cast<float>(random.integer(10, 99)) / 1000;
  Tensor codes({type, shape, Quantisation{{scale}, zero}});
  for (int64_t i = 0; i < codes.size(); ++i) {
    codes.set_integer(i, random.integer(lowest_of(type), highest_of(type)));
  }
  return codes;
}

void give(Graph& graph, const std::string& name, const Tensor& tensor) {
  graph.value(name) = {.type = tensor.type(), .data = tensor};
}

Graph random_depthwise(Random& random) {
  const int64_t channels = random.integer(2, 3);
  const int64_t filters = channels * random.integer(1, 2);
  const int64_t axes = random.integer(1, 3);
  Shape input{random.integer(1, 2), channels};
  Shape weights{filters, 1};
  Integers strides;
  Integers dilations;
  Integers pads(2 * axes);
  for (int64_t axis = 0; axis < axes; ++axis) {
    input.push_back(random.integer(9, axes == 1 ? 700 : 30 / axes + 4));
    weights.push_back(random.integer(2, 4));
    strides.push_back(random.integer(1, 3));
    dilations.push_back(random.integer(1, 2));
  }
  std::ranges::generate(pads, [&] { return random.integer(0, 4); });
  std::vector<std::string> operands{"x", "w", "b"};
  operands.resize(random.integer(2, 3));
  return GraphMaker()
      .input("x", input)
      .input("w", weights)
      .input("b", {filters})
      .node("y", "Conv", operands,
            {{"group", channels}, {"strides", strides}, {"dilations", dilations}, {"pads", pads}})
      .typed({"y"});
}

/// Calls `visit(index, filter, inputs, weights)` for each output, with `padding` under the pads.
void for_each_depthwise_sum(const NodeView& node, double padding, const auto& visit) {
  const int64_t filters = node.shape(1)[0];
  const int64_t multiplier = filters / node.shape(0)[1];
  const int64_t positions = element_count(node.output().shape, 2, node.rank(0));
  for_each_window(node, [&](int64_t index, int64_t plane, const Integers& taps) {
    for (int64_t copy = 0; copy < multiplier; ++copy) {
      const int64_t output_plane = index / positions * multiplier + copy;
      std::vector<double> inputs;
      std::vector<double> weights;
      for (const int64_t tap : taps) {
        weights.push_back(
            node.data(1).real(output_plane % filters * std::ssize(taps) + std::ssize(inputs)));
        inputs.push_back(tap < 0 ? padding : node.data(0).real(plane + tap));
      }
      visit(output_plane * positions + index % positions, output_plane % filters, inputs, weights);
    }
  });
}

TEST(Depthwise, FloatsEqualPlainLoops) {
  Random random(1);
  int direct = 0;
  for (int trial = 0; trial < 120; ++trial) {
    Graph graph = random_depthwise(random);
    for (const std::string& name : graph.inputs) {
      give(graph, name, floats_of_kind(random, graph.value(name).type.shape, trial % 3));
    }
    const NodeView node(graph, graph.nodes[0]);
    direct += ShiftedPlane::of_depthwise(node) ? 1 : 0;
    Tensor plain(node.output());
    for_each_depthwise_sum(node, 0, [&](int64_t index, int64_t filter, auto inputs, auto weights) {
      if (node.has_input(2)) {
        inputs.push_back(1);
        weights.push_back(node.data(2).real(filter));
      }
      plain.set_real(index, rounded_dot(DType::float32, inputs, weights));
    });
    evaluate_node(graph, graph.nodes[0]);
    ASSERT_TRUE(graph.value("y").data->chars() == plain.chars()) << trial;
  }
  EXPECT_GT(direct, 60);
}

TEST(Depthwise, CodesEqualPlainLoops) {
  Random random(2);
  const Arithmetic arithmetic = profile_named("nnapi");
  for (int trial = 0; trial < 60; ++trial) {
    Graph graph = random_depthwise(random);
    graph.nodes[0].inputs.resize(2);
    for (const char* name : {"x", "w"}) {
      give(graph, name, random_codes(random, graph.value(name).type.shape, DType::uint8, true));
    }
    const NodeView node(graph, graph.nodes[0]);
    TensorType& type = graph.value("y").type;
    type = {DType::uint8, type.shape, Quantisation{{2.5F}, 128}};
    const double unit = static_cast<float>(node.input(0).scale() * node.input(1).scale());
    const Multiplier multiplier = Multiplier::of(unit / type.scale(), arithmetic);
    const int32_t zero = node.input(0).quantisation->zero_point;
    Tensor plain(type);
    for_each_depthwise_sum(node, zero, [&](int64_t index, int64_t, auto inputs, auto weights) {
      double sum = 0;
      for (size_t i = 0; i < inputs.size(); ++i) {
        sum += (inputs[i] - zero) * (weights[i] - node.input(1).quantisation->zero_point);
      }
      const Int128 steps = multiplier.apply(static_cast<int64_t>(sum), arithmetic.rounding);
      plain.set_integer(index, saturate(steps + 128, DType::uint8));
    });
    evaluate_node_fixed(graph, graph.nodes[0], arithmetic);
    ASSERT_EQ(graph.value("y").data->integers(), plain.integers()) << trial;
  }
}

TEST(Products, RoundCancellingSumsAsExactOnesDo) {
  Random random(3);
  constexpr int64_t rows = 9;
  constexpr int64_t columns = 70;
  for (const int64_t length : {6, 50, 1000}) {
    std::vector<double> a(rows * length);
    std::vector<double> b(length * columns);
    std::ranges::generate(a, [&] { return static_cast<float>(0x1p20 + wide_real(random)); });
    for (int64_t i = 0; i < std::ssize(b); ++i) {
      b[i] = i / columns % 2 == 1 ? -b[i - columns] : wide_real(random);
    }
    const Rows<double> left{a.data(), rows, length};
    const Rows<double> right{b.data(), columns, length, true};
    const std::vector<double> rounded = rounded_products(DType::float32, left, right);
    for (int64_t i = 0; i < rows * columns; ++i) {
      ExactSum sum;
      for (int64_t term = 0; term < length; ++term) {
        sum.add_product(left.at(i / columns, term), right.at(i % columns, term));
      }
      ASSERT_EQ(rounded[i], static_cast<float>(sum.rounded_to_odd(1))) << length;
    }
  }
}

TEST(Logistic, EqualsItsPreciseValue) {
  Random random(4);
  Tensor x = floats_of_kind(random, {30000}, 2);
  for (int64_t i = 0; i < x.size(); i += 2) {
    x.set_real(i, x.real(i) * (i % 4 == 0 ? 0x1p-22 : 30));
  }
  for (const std::string op : {"Sigmoid", "opsweep.Silu"}) {
    Graph graph = GraphMaker().input("x", x.shape()).node("y", op, {"x"}).typed({"y"});
    give(graph, "x", x);
    Tensor plain(x.type());
    for (int64_t i = 0; i < x.size(); ++i) {
      const Precise own(x.real(i));
      plain.set_real(i, ((op == "Sigmoid" ? Precise(1) : own) / (1 + exp(-own))).rounded_to_odd());
    }
    EXPECT_TRUE(evaluate_isolated(graph).chars() == plain.chars()) << op;
  }
}

TEST(Tabulation, EqualsTheKernelsThemselves) {
  Random random(5);
  const std::vector<std::pair<std::string, std::vector<std::string>>> nodes{
      {"Relu", {"a"}},     {"Sigmoid", {"a"}},    {"Sub", {"a", "b"}},   {"Mul", {"a", "a"}},
      {"Div", {"a", "b"}}, {"Add", {"one", "b"}}, {"PRelu", {"a", "b"}}, {"Clip", {"a", "one"}}};
  const Shape shape{1, 3, 150, 150};
  for (const char* profile : {"bpu", "nnapi", "snpe"}) {
    const Arithmetic arithmetic = profile_named(profile);
    const DType type = arithmetic.asymmetric ? DType::uint8 : DType::int8;
    for (const auto& [op, inputs] : nodes) {
      Graph graph = GraphMaker()
                        .input("a", shape)
                        .input("b", shape)
                        .input("one", {1})
                        .node("y", op, inputs)
                        .typed({"y"});
      for (const std::string name : {"a", "b", "one", "y"}) {
        give(graph, name,
             random_codes(random, graph.value(name).type.shape, type, arithmetic.asymmetric));
      }
      const NodeView node(graph, graph.nodes[0]);
      const FixedKernel& kernel = *find_fixed_kernel(node, arithmetic);
      Tensor plain(node.output());
      Tensor tuned(node.output());
      kernel(node, arithmetic, {&plain, 1});
      run_tabulated(kernel, node, arithmetic, {&tuned, 1});
      EXPECT_TRUE(tuned.chars() == plain.chars()) << profile << " " << op;
    }
  }
}

TEST(Statistics, TreatValuesThatAreNotFiniteAsDocumented) {
  std::vector<float> values(37, 0.5F);
  values[3] = -7;
  values[36] = 2;
  EXPECT_EQ(largest_magnitude(values), 7);
  EXPECT_EQ(moments_of(values, std::vector<float>(37, 2)).products, 25);
  values[9] = -HUGE_VALF;
  EXPECT_EQ(largest_magnitude(values), HUGE_VALF);
  values[20] = NAN;
  EXPECT_TRUE(std::isnan(largest_magnitude(values)));
  EXPECT_EQ(finite_extremes(values).low, -7);
  EXPECT_EQ(finite_extremes(values).high, 2);
  EXPECT_EQ(finite_extremes(std::span(values).first(3)).low, 0);
}

TEST(KnownResults, ServeOnlyNodesThatNoRewriteHasReached) {
  const auto model = [](float alpha) {
    return GraphMaker()
        .input("x", {4})
        .node("a", "Neg", {"x"})
        .node("b", "LeakyRelu", {"a"}, {{"alpha", alpha}})
        .node("c", "Abs", {"b"})
        .typed({"c"});
  };
  const std::vector<Tensor> input{GraphMaker::ramp({4})};
  KnownResults known;
  const auto run = [&](float alpha) {
    std::map<std::string, Tensor> seen;
    run_in_reals(
        model(alpha), input, [&](auto& name, auto& values) { seen.emplace(name, values); }, &known);
    return seen;
  };
  const auto first = run(1);
  const auto second = run(2);
  EXPECT_EQ(second.at("a").data<float>(), first.at("a").data<float>());
  EXPECT_EQ(second.at("c").reals(), (std::vector<double>{1, 1.5, 2, 2.5}));
}

}  // namespace
}  // namespace opsweep
