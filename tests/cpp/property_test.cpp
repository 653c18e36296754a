// Seeded properties of the tiler and the rule parser.

#include <algorithm>

#include <gtest/gtest.h>

#include "core/random.h"
#include "scratch.h"
#include "sim/driver/tiling.h"

namespace opsweep {
namespace {

TEST(Tiling, CoversEachElementOnceWithTilesThatFit) {
  Random random(6);
  for (int trial = 0; trial < 500; ++trial) {
    Shape extent(random.integer(1, 4));
    std::ranges::generate(extent, [&] { return random.integer(1, 9); });
    const int64_t room = random.integer(1, 200);
    const auto fit = trial % 2 == 0 ? sim::fit_evenly : sim::fit_outer_first;
    const Shape size = fit(extent, [&](const Shape& tile) { return element_count(tile) <= room; });
    const sim::View whole = sim::View::dense(0, 1, extent, sim::row_major(extent.size()));
    std::vector<int> visits(element_count(extent));
    for (const sim::Tile& tile : sim::tiles_of(extent, size)) {
      ASSERT_LE(element_count(tile.size), room);
      const sim::View part = whole.tile(tile);
      StridedWalk walk(part.shape, part.strides, part.address);
      for (int64_t i = 0; i < part.bytes(); ++i) {
        ++visits.at(walk.next());
      }
    }
    ASSERT_EQ(visits, std::vector(visits.size(), 1));
  }
}

TEST(Tiling, AnInputSpanHoldsAllThatItsWindowsRead) {
  Random random(7);
  for (int trial = 0; trial < 5000; ++trial) {
    const WindowAxis axis{random.integer(1, 30), random.integer(1, 5), random.integer(1, 7),
                          random.integer(1, 3), random.integer(0, 6)};
    const int64_t first = random.integer(0, 8);
    const int64_t outputs = random.integer(1, 5);
    const sim::InputSpan span = sim::input_span(axis, {first, outputs});
    ASSERT_LE(span.size, sim::longest_input_span(axis, outputs));
    for (int64_t i = 0; i < outputs * axis.kernel; ++i) {
      const int64_t source = axis.source(first + i / axis.kernel, i % axis.kernel);
      const int64_t in_tile =
          i / axis.kernel * axis.stride - span.lead + i % axis.kernel * axis.dilation;
      ASSERT_EQ(span.start + in_tile, source);
      ASSERT_EQ(0 <= source && source < axis.input, 0 <= in_tile && in_tile < span.size);
    }
  }
}

struct Term {
  std::string text;
  int64_t value;
  bool is_sum = false;
};

/// Brackets go only where precedence needs them.
Term random_term(Random& random, int depth) {
  if (depth == 0) {
    const int64_t value = random.integer(0, 9);
    return {std::to_string(value), value};
  }
  const Term a = random_term(random, depth - 1);
  const Term b = random_term(random, static_cast<int>(random.integer(0, depth - 1)));
  const auto tight = [](const Term& term) {
    return term.is_sum ? "(" + term.text + ")" : term.text;
  };
  const std::vector<Term> choices{
      {a.text + " + " + b.text, a.value + b.value, true},
      {a.text + "-" + tight(b), a.value - b.value, true},
      {tight(a) + " * " + tight(b), a.value * b.value},
      {"max(" + a.text + ", " + b.text + ")", std::max(a.value, b.value)},
      {"abs(" + a.text + ")", std::abs(a.value)}};
  return random.pick(choices);
}

TEST(Rules, RandomArithmeticMeansWhatItSays) {
  Random random(8);
  std::string toml = "columns = ['chip']\nbackend = 'chip'\nopsets = [13]\n[op.Relu.chip]\n";
  constexpr int count = 300;
  for (int i = 0; i < count; ++i) {
    const auto [text, value, is_sum] = random_term(random, 3);
    toml += fmt::format("r{} = '{} {} {}'\n", i, text, i % 2 == 0 ? "==" : "!=", value);
  }
  const Target target = Scratch().target(toml);
  ASSERT_EQ(target.rows.at(0).backend->rules.size(), count);
  for (const Rule& rule : target.rows[0].backend->rules) {
    EXPECT_EQ(rule.is_met({}), std::stoi(rule.name.substr(1)) % 2 == 0) << rule.text();
  }
}

}  // namespace
}  // namespace opsweep
