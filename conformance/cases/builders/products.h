#pragma once

#include "conformance/cases/draft.h"

namespace opsweep {

/// The operands and attributes of a product, apart from their types.
struct DraftProduct {
  Shape left;
  Shape right;
  Attributes attributes;
};

/// `channels` and `filters` count one group's.
Knobs convolution_knobs();
DraftProduct read_convolution(Draft& draft);

Knobs matmul_knobs();
DraftProduct read_matmul(Draft& draft);

}  // namespace opsweep
