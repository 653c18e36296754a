#include <cstdlib>
#include <cstring>

#include "core/ops/operator.h"

namespace opsweep {
namespace {

/// Height and width. Only an uncompressed bitmap, which the cases use, is looked into.
std::optional<Shape> image_sides(const NodeView& node) {
  constexpr size_t width_at = 18;
  constexpr size_t height_at = 22;
  constexpr size_t headers = 54;
  const std::string_view bytes = node.has_data(0) ? node.data(0).chars() : std::string_view();
  if (bytes.size() < headers || bytes.substr(0, 2) != "BM") {
    return std::nullopt;
  }
  const auto side = [&](size_t at) {
    int32_t value = 0;
    std::memcpy(&value, bytes.data() + at, sizeof value);
    return std::abs(int64_t{value});  // a negative height puts the top row first
  };
  return Shape{side(height_at), side(width_at)};
}

OutputTypes infer_decoded_image(const NodeView& node) {
  node.require(node.rank(0) == 1, "the stream has rank {}, not 1", node.rank(0));
  // Large enough for the windows of a network that follows.
  constexpr int64_t stand_in = 224;
  const std::optional<Shape> sides = image_sides(node);
  TensorType image{DType::uint8, sides.value_or(Shape{stand_in, stand_in})};
  image.shape.push_back(node.text("pixel_format") == "Grayscale" ? 1 : 3);
  image.sizes = sides ? Sizes::exact : Sizes::open;
  return {image};
}

const bool registered = operators().add({
    {"ImageDecoder",
     {.family = "image_decoder",
      .versions = {20},
      .operands = {{"input"}},
      .attributes = {{"pixel_format", std::string("RGB"), {"RGB", "BGR", "Grayscale"}}},
      .types = {{{DType::uint8}}},
      .infer = infer_decoded_image,
      .data_dependent_shape = true,
      .declared_only = true}},
});

}  // namespace
}  // namespace opsweep
