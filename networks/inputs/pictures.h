#pragma once

#include "core/tensor.h"

namespace opsweep {

struct PictureSize {
  int64_t height;
  int64_t width;
  int64_t channels;
};

/// Whether the bytes begin as a JPEG or a PNG file does.
bool is_picture(std::string_view bytes);

/// These throw InputError for a damaged or very large picture.
PictureSize size_of_picture(std::string_view bytes);
/// As uint8 rows of pixels, stretched to the size: grey, RGB or RGBA for 1, 3 or 4 channels.
Tensor decode_picture(std::string_view bytes, const PictureSize& size);

}  // namespace opsweep
