#include "conformance/cases/builders/fills.h"

#include <numeric>

namespace opsweep {

Fill elementwise_fill(std::function<double(int64_t, Random&)> element) {
  return [element = std::move(element)](const TensorType& type, Random& random) {
    Tensor values(type);
    for (int64_t i = 0; i < values.size(); ++i) {
      values.set_real(i, element(i, random));
    }
    return values;
  };
}

Shuffle::Shuffle(int64_t size, Random& random)
    : size_(size), start_(random.integer(0, size - 1)), step_(random.integer(1, size)) {
  while (std::gcd(step_, size_) != 1) {
    ++step_;
  }
}

int64_t Shuffle::operator[](int64_t i) const {
  return static_cast<int64_t>((start_ + __int128{i} * step_) % size_);
}

}  // namespace opsweep
