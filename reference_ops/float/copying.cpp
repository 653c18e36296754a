#include "reference_ops/float/copying.h"

#include <algorithm>
#include <cstring>

#include "reference_ops/quantisation.h"

namespace opsweep {

void copy_elements(const Tensor& from, int64_t source, Tensor& to, int64_t destination,
                   int64_t count) {
  const int64_t width = size_of(from.dtype());
  std::copy_n(from.data<char>() + source * width, count * width,
              to.data<char>() + destination * width);
}

void copy_walk(const Tensor& from, StridedWalk walk, Tensor& to) {
  const auto copy = [&](auto width) {
    for (int64_t i = 0; i < to.size(); ++i) {
      std::memcpy(to.data<char>() + i * width, from.data<char>() + walk.next() * width, width);
    }
  };
  // A copy of a constant size needs no call.
  if (const int width = size_of(to.dtype()); width == 1) {
    copy(std::integral_constant<int, 1>());
  } else if (width == 4) {
    copy(std::integral_constant<int, 4>());
  } else {
    copy(width);
  }
}

void fill_with(Tensor& tensor, const Tensor& value) {
  const Tensor element = quantise(value, {tensor.dtype(), {}, tensor.type().quantisation});
  for (int64_t i = 0; i < tensor.size(); ++i) {
    tensor.copy_element(i, element, 0);
  }
}

void fill_with_zero(Tensor& tensor) { fill_with(tensor, Tensor({tensor.type().real_dtype(), {}})); }

}  // namespace opsweep
