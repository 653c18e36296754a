#include "conformance/verdicts/error_map.h"

#include <algorithm>

namespace opsweep {
namespace {

constexpr int64_t most_cells = 24;

struct Cell {
  int64_t elements = 0;
  int64_t wrong = 0;

  void add(bool is_wrong) {
    ++elements;
    wrong += is_wrong ? 1 : 0;
  }
  char digit() const { return wrong == 0 ? '0' : static_cast<char>('1' + 8 * wrong / elements); }
};

using Strip = std::vector<Cell>;

std::vector<std::string> spell(const std::vector<Strip>& strips) {
  std::vector<std::string> texts;
  for (const Strip& strip : strips) {
    std::ranges::transform(strip, std::back_inserter(texts.emplace_back()), &Cell::digit);
  }
  return texts;
}

}  // namespace

ErrorMap map_errors(const Shape& shape, const std::vector<bool>& wrong) {
  const size_t rank = shape.size();
  if (rank == 0) {
    return {};
  }
  std::vector<Strip> axes;
  for (const int64_t extent : shape) {
    axes.emplace_back(std::min(extent, most_cells));
  }
  std::vector<Strip> plane(rank > 1 ? axes[rank - 2].size() : 1, axes.back());
  std::vector<int64_t> index(rank);
  std::vector<int64_t> cell(rank);
  for (const bool is_wrong : wrong) {
    for (size_t axis = 0; axis < rank; ++axis) {
      axes[axis][cell[axis]].add(is_wrong);
    }
    plane[rank > 1 ? cell[rank - 2] : 0][cell.back()].add(is_wrong);
    for (size_t axis = rank; axis-- > 0;) {
      index[axis] = (index[axis] + 1) % shape[axis];
      cell[axis] = index[axis] * std::ssize(axes[axis]) / shape[axis];
      if (index[axis] != 0) {
        break;
      }
    }
  }
  return {spell(plane), spell(axes)};
}

}  // namespace opsweep
