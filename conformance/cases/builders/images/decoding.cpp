#include "conformance/cases/builders/attributes.h"

namespace opsweep {
namespace {

/// An uncompressed bitmap of 24-bit pixels. Its rows are whole words, so none is padded.
Tensor small_bitmap() {
  constexpr int64_t height = 2;
  constexpr int64_t width = 4;
  constexpr int64_t file_header = 14;
  constexpr int64_t image_header = 40;
  constexpr int64_t pixels_at = file_header + image_header;
  constexpr int64_t pixel_bytes = 3 * height * width;
  std::vector<int64_t> bytes{'B', 'M'};
  const auto append = [&](int64_t value, int size) {
    for (int i = 0; i < size; ++i, value /= 256) {
      bytes.push_back(value % 256);
    }
  };
  append(pixels_at + pixel_bytes, 4);
  append(0, 4);  // reserved
  append(pixels_at, 4);
  append(image_header, 4);
  append(width, 4);
  append(height, 4);
  append(1, 2);   // planes
  append(24, 2);  // bits in a pixel
  bytes.resize(pixels_at);
  for (int64_t i = 0; i < pixel_bytes; ++i) {
    append(10 * i, 1);
  }
  return Tensor::of_integers(DType::uint8, {std::ssize(bytes)}, bytes);
}

void build_image_decoder(Draft& draft) {
  draft.subject({draft.known_input(small_bitmap())}, read_attributes(draft));
}

const bool registered = builders().add(
    {{"image_decoder", {[](auto& op) { return attribute_knobs(op); }, build_image_decoder}}});

}  // namespace
}  // namespace opsweep
