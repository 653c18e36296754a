#pragma once

#include "conformance/cases/builders/shapes.h"

namespace opsweep {

/// The attributes that knobs of the same names hold, of the types that the operator declares. A
/// choice spells a list as "1:2", and an absent attribute as "none". It skips the knobs that the
/// operator has no attribute for.
Attributes read_settings(Draft& draft, const Knobs& settings);

/// A builder whose attributes all come from `settings`, and whose inputs from `inputs`.
Builder with_settings(const Knobs& others, const Knobs& settings,
                      const std::function<std::vector<std::string>(Draft&)>& inputs);

/// The same for one input of any shape.
Builder unary_with_settings(const Knobs& settings, int64_t least_rank = 0);

/// `batch`, `channels`, `height` and `width`.
Knobs image_knobs();
Shape read_image(Draft& draft);

/// A graph input of boxes with corners in [0, extent], each x1, y1, x2, y2. With `images`, each
/// begins with an image's number.
std::string boxes_input(Draft& draft, int64_t count, double extent, int64_t images = 0);

}  // namespace opsweep
