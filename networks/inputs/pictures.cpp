#include "networks/inputs/pictures.h"

#include <climits>

#include <stb_image.h>
#include <stb_image_resize.h>

#include "core/error.h"

namespace opsweep {
namespace {

constexpr int64_t most_pixels = 1 << 28;

const stbi_uc* start_of(std::string_view bytes) {
  return reinterpret_cast<const stbi_uc*>(bytes.data());
}

bool is_png(std::string_view bytes) { return bytes.starts_with("\x89PNG\r\n"); }

/// stb allocates whatever length a chunk states, before it looks for the bytes.
void require_whole_chunks(std::string_view png) {
  constexpr size_t signature_bytes = 8;
  // A chunk is its length, its type, its data and its checksum.
  constexpr size_t field_bytes = 4;
  for (size_t at = signature_bytes; at + 2 * field_bytes <= png.size();) {
    if (png.substr(at + field_bytes, field_bytes) == "IEND") {
      return;
    }
    size_t length = 0;
    for (const unsigned char byte : png.substr(at, field_bytes)) {
      length = length << 8U | byte;
    }
    if (length > png.size() - at - 2 * field_bytes) {
      throw InputError("the picture is damaged: it ends inside a chunk of {} bytes", length);
    }
    at += length + 3 * field_bytes;
  }
}

}  // namespace

bool is_picture(std::string_view bytes) {
  return is_png(bytes) || bytes.starts_with("\xff\xd8\xff");
}

PictureSize size_of_picture(std::string_view bytes) {
  int width = 0;
  int height = 0;
  int channels = 0;
  if (bytes.size() > INT_MAX ||
      stbi_info_from_memory(start_of(bytes), static_cast<int>(bytes.size()), &width, &height,
                            &channels) == 0) {
    throw InputError("the picture is damaged");
  }
  if (int64_t{width} * height > most_pixels) {
    throw InputError("the picture has {}x{} pixels, above the limit of {}", width, height,
                     most_pixels);
  }
  return {height, width, channels};
}

Tensor decode_picture(std::string_view bytes, const PictureSize& size) {
  size_of_picture(bytes);  // throws for one that is too large
  if (is_png(bytes)) {
    require_whole_chunks(bytes);
  }
  int width = 0;
  int height = 0;
  int stored_channels = 0;
  const auto channels = static_cast<int>(size.channels);
  const std::unique_ptr<stbi_uc, void (*)(void*)> stored(
      stbi_load_from_memory(start_of(bytes), static_cast<int>(bytes.size()), &width, &height,
                            &stored_channels, channels),
      stbi_image_free);
  if (!stored) {
    throw InputError("the picture is damaged: {}", stbi_failure_reason());
  }
  Tensor pixels({DType::uint8, {size.height, size.width, size.channels}});
  if (height == size.height && width == size.width) {
    std::copy_n(stored.get(), pixels.size(), pixels.data<uint8_t>());
  } else if (pixels.size() > 0) {
    stbir_resize_uint8(stored.get(), width, height, 0, pixels.data<uint8_t>(),
                       static_cast<int>(size.width), static_cast<int>(size.height), 0, channels);
  }
  return pixels;
}

}  // namespace opsweep
