#include "conformance/cases/builders/microsoft/encodings.h"

namespace opsweep::microsoft {

std::string drawn(Draft& draft, TensorType type, bool constant, int64_t low, int64_t high) {
  return draft.generated(std::move(type), constant, elementwise_fill([=](int64_t, Random& random) {
                           return random.integer(low, high);
                         }));
}

std::string scales_near(Draft& draft, double scale, const Shape& shape, DType type) {
  return draft.generated({type, shape}, true, elementwise_fill([=](int64_t i, Random& random) {
                           return i == 0 ? scale : scale * random.real(0.5, 1);
                         }));
}

std::string zero_points_of(Draft& draft, DType type, const Shape& shape) {
  const int64_t middle = (lowest_of(type) + highest_of(type) + 1) / 2;
  const int64_t reach = type == DType::int32 ? 0 : std::min<int64_t>(9, highest_of(type) / 4);
  return drawn(draft, {type, shape}, true, middle - reach, middle + reach);
}

DType read_right_codes(Draft& draft) {
  return (draft.type().dtype == DType::int8) == draft.flag("other_sign") ? DType::uint8
                                                                         : DType::int8;
}

}  // namespace opsweep::microsoft
