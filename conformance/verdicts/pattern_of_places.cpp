#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "conformance/verdicts/pattern.h"

namespace opsweep {
namespace {

struct AxisName {
  std::string one;
  std::string many;
  bool spatial = false;
};

std::vector<AxisName> axis_names(size_t rank, bool channels_last) {
  std::vector<AxisName> names{
      {"plane", "planes", true}, {"row", "rows", true}, {"column", "columns", true}};
  if (rank > 5 || rank == 1) {
    names.clear();
    for (size_t axis = 0; axis < rank; ++axis) {
      names.push_back({fmt::format("position along axis {}", axis),
                       fmt::format("positions along axis {}", axis)});
    }
    return rank == 1 ? std::vector<AxisName>{{"element", "elements"}} : names;
  }
  if (rank == 2) {
    return {{"row", "rows"}, {"column", "columns"}};
  }
  names.erase(names.begin(), names.end() - (static_cast<int64_t>(rank) - 2));
  names.insert(channels_last ? names.end() : names.begin(), {"channel", "channels"});
  names.insert(names.begin(), {"batch", "batches"});
  return names;
}

std::string name_position(const AxisName& name, int64_t position, int64_t size) {
  constexpr std::array ordinals{"first", "second", "third"};
  if (position < 3 && (position == 0 || name.one == "batch")) {
    return fmt::format("only the {} {}", ordinals.at(position), name.one);
  }
  return position == size - 1 ? "only the last " + name.one
                              : fmt::format("only {} {}", name.one, position);
}

/// `hit` lists the positions that have errors, in order.
std::optional<std::string> describe_axis(const AxisName& name, const std::vector<int64_t>& hit,
                                         int64_t size, int64_t errors) {
  const auto keeps_to = [&](int64_t positions, int64_t tries) {
    return is_no_accident(static_cast<double>(positions) / static_cast<double>(size), errors,
                          tries);
  };
  const int64_t first = hit.front();
  const int64_t last = hit.back();
  if (first == last) {
    return keeps_to(1, size) ? std::optional(name_position(name, first, size)) : std::nullopt;
  }
  int64_t period = 0;
  for (const int64_t position : hit) {
    period = std::gcd(period, position - first);
  }
  if (period > 1 && hit.size() > 2 && keeps_to(ceil_div(size, period), size)) {
    return fmt::format("only {} {}, {}, {} and so on", name.many, first, first + period,
                       first + 2 * period);
  }
  const bool from_up = keeps_to(size - first, 2);
  const bool below = keeps_to(last + 1, 2);
  if (from_up || below) {
    return !below     ? fmt::format("only {} from {} up", name.many, first)
           : !from_up ? fmt::format("only {} below {}", name.many, last + 1)
                      : fmt::format("only {} {} to {}", name.many, first, last);
  }
  if (hit.size() <= 4 && keeps_to(std::ssize(hit), size * size)) {
    return fmt::format("only {} {}", name.many, fmt::join(hit, ", "));
  }
  return std::nullopt;
}

/// Where the errors lie along each axis, and how far from the edge the innermost does.
struct Census {
  int64_t errors = 0;
  std::vector<std::vector<bool>> hit;
  int64_t depth = 0;
};

Census take_census(const Shape& shape, const std::vector<bool>& wrong,
                   const std::vector<AxisName>& names) {
  Census census;
  for (const int64_t size : shape) {
    census.hit.emplace_back(size);
  }
  std::vector<int64_t> index(shape.size());
  for (size_t i = 0; i < wrong.size(); ++i, advance(index, shape)) {
    if (!wrong[i]) {
      continue;
    }
    ++census.errors;
    int64_t depth = max_elements;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      census.hit[axis][index[axis]] = true;
      if (names[axis].spatial && shape[axis] > 1) {
        depth = std::min({depth, index[axis] + 1, shape[axis] - index[axis]});
      }
    }
    census.depth = std::max(census.depth, depth);
  }
  return census;
}

std::optional<std::string> describe_border(const Shape& shape, const std::vector<AxisName>& names,
                                           const Census& census) {
  double inside = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (names[axis].spatial && shape[axis] > 1) {
      inside *= static_cast<double>(std::max<int64_t>(shape[axis] - 2 * census.depth, 0)) /
                static_cast<double>(shape[axis]);
    }
  }
  if (census.depth == max_elements || !is_no_accident(1 - inside, census.errors, census.depth)) {
    return std::nullopt;
  }
  return census.depth == 1 ? "only the border"
                           : fmt::format("only the border, {} deep", census.depth);
}

}  // namespace

std::vector<std::string> describe_places(const Shape& shape, const std::vector<bool>& wrong,
                                         bool channels_last) {
  if (shape.empty()) {
    return {"one element"};
  }
  const std::vector<AxisName> names = axis_names(shape.size(), channels_last);
  const Census census = take_census(shape, wrong, names);
  if (census.errors <= 1 || census.errors == std::ssize(wrong)) {
    return {census.errors <= 1 ? "one element" : "every element"};
  }
  std::vector<std::string> phrases;
  std::vector<std::string> spatial;
  bool is_one_sided = false;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<int64_t> hit;
    for (int64_t position = 0; position < shape[axis]; ++position) {
      if (census.hit[axis][position]) {
        hit.push_back(position);
      }
    }
    if (const auto phrase = describe_axis(names[axis], hit, shape[axis], census.errors)) {
      if (names[axis].spatial) {
        spatial.push_back(*phrase);
        is_one_sided |= hit.front() > 0 || hit.back() < shape[axis] - 1;
      } else {
        phrases.push_back(*phrase);
      }
    }
  }
  // One edge is better named as such than as the border.
  if (const auto border = describe_border(shape, names, census); border && !is_one_sided) {
    spatial = {*border};
  }
  phrases.insert(phrases.end(), spatial.begin(), spatial.end());
  return phrases;
}

}  // namespace opsweep
