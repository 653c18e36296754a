#include "reference_ops/float/copying.h"

#include <algorithm>

#include "reference_ops/quantisation.h"

namespace opsweep {

void copy_elements(const Tensor& from, int64_t source, Tensor& to, int64_t destination,
                   int64_t count) {
  const int64_t width = size_of(from.dtype());
  std::copy_n(from.data<char>() + source * width, count * width,
              to.data<char>() + destination * width);
}

void copy_walk(const Tensor& from, StridedWalk walk, Tensor& to) {
  for (int64_t i = 0; i < to.size(); ++i) {
    to.copy_element(i, from, walk.next());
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
