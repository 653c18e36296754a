#pragma once

#include "conformance/cases/draft.h"

namespace opsweep {

/// Makes a tensor element by element.
Fill elementwise_fill(std::function<double(int64_t index, Random&)> element);

/// Numbers in [0, size) in a random order, of which none comes twice before all have come.
class Shuffle {
 public:
  Shuffle(int64_t size, Random& random);
  int64_t operator[](int64_t i) const;

 private:
  int64_t size_;
  int64_t start_;
  int64_t step_;
};

}  // namespace opsweep
