#include "core/tensor.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "core/error.h"
#include "core/float_format.h"
#include "core/huge_pages.h"

namespace opsweep {
namespace {

/// A float that C++ does not have, and that is held as its bits.
bool is_encoded(DType type) { return is_float(type) && bits_of(type) <= 16; }

/// Whether the C++ type that stores it could hold values that it does not have, or hold them
/// otherwise.
bool needs_conversion(DType type) {
  return is_encoded(type) || type == DType::boolean || bits_of(type) < 8;
}

/// The low bits of a value as a byte holds an element of a narrower type: a signed integer's are
/// extended, and any other's are padded with zeros.
uint8_t narrowed(DType type, int64_t value) {
  const int64_t lowest = is_float(type) ? 0 : lowest_of(type);
  return ((static_cast<uint64_t>(value) - lowest) & ((1U << bits_of(type)) - 1)) + lowest;
}

/// Calls `action` with a zero of the C++ type that stores `type`.
template <class Action>
[[gnu::always_inline]] inline auto with_storage_type(DType type, Action action) {
  if (type == DType::float32) {
    return action(float{});
  }
  if (type == DType::float64) {
    return action(double{});
  }
  const bool is_signed = traits_of(type).coding == Coding::twos_complement;
  switch (size_of(type)) {
    case 1:
      return is_signed ? action(int8_t{}) : action(uint8_t{});
    case 2:
      return is_signed ? action(int16_t{}) : action(uint16_t{});
    case 4:
      return is_signed ? action(int32_t{}) : action(uint32_t{});
    default:
      return is_signed ? action(int64_t{}) : action(uint64_t{});
  }
}

template <class T>
T saturated(double value) {
  if constexpr (std::is_integral_v<T>) {
    if (std::isnan(value)) {
      return 0;
    }
    if (value >= static_cast<double>(std::numeric_limits<T>::max())) {
      return std::numeric_limits<T>::max();
    }
    if (value <= static_cast<double>(std::numeric_limits<T>::min())) {
      return std::numeric_limits<T>::min();
    }
  } else if (std::isnan(value)) {
    // The sign and payload of a computed NaN depend on the processor and the compiler.
    return std::numeric_limits<T>::quiet_NaN();
  }
  return static_cast<T>(value);
}

void require_count(const TensorType& type, size_t count) {
  if (type.elements() != static_cast<int64_t>(count)) {
    throw Error("{} needs {} values, not {}", to_string(type), type.elements(), count);
  }
}

}  // namespace

Shape Quantisation::scales_shape(Shape shape) const {
  if (!in_blocks()) {
    return per_channel() ? Shape{std::ssize(scales)} : Shape{};
  }
  shape.at(axis) = ceil_div(shape.at(axis), block);
  return shape;
}

std::string to_string(const TensorType& type) {
  return fmt::format("{}{}{} {}", type.is_optional ? "an optional of " : "",
                     type.sequence_length ? "a sequence of " : "", name_of(type.dtype),
                     to_string(type.shape));
}

Tensor::Tensor(TensorType type)
    : type_(std::move(type)), size_(type_.elements()), storage_(new std::byte[byte_count()]) {
  ask_for_huge_pages(storage_.get(), byte_count());
  std::memset(storage_.get(), 0, byte_count());
  type_.sizes = Sizes::exact;
}

Tensor Tensor::of_reals(DType dtype, Shape shape, const std::vector<double>& values) {
  Tensor tensor({dtype, std::move(shape)});
  for (int64_t i = 0; i < tensor.size(); ++i) {
    tensor.set_real(i, values.at(i));
  }
  return tensor;
}

Tensor Tensor::of_integers(DType dtype, Shape shape, const std::vector<int64_t>& values) {
  Tensor tensor({dtype, std::move(shape)});
  for (int64_t i = 0; i < tensor.size(); ++i) {
    tensor.set_integer(i, values.at(i));
  }
  return tensor;
}

Tensor Tensor::of_list(const std::vector<int64_t>& values) {
  return of_integers(DType::int64, {std::ssize(values)}, values);
}

Tensor Tensor::of_bytes(TensorType type, std::string_view bytes) {
  if (type.bytes() != std::ssize(bytes)) {
    throw InputError("{} needs {} bytes, not {}", to_string(type), type.bytes(), bytes.size());
  }
  Tensor tensor(std::move(type));
  bytes.copy(tensor.data<char>(), bytes.size());
  for (int64_t i = 0; bits_of(tensor.dtype()) < 8 && i < tensor.size(); ++i) {
    tensor.data<uint8_t>()[i] = narrowed(tensor.dtype(), bytes[i]);
  }
  return tensor;
}

Tensor Tensor::viewed_as(TensorType type) const {
  if (type.bytes() != type_.bytes()) {
    throw InputError("{} cannot be viewed as {}", to_string(type_), to_string(type));
  }
  Tensor view = *this;
  view.size_ = type.elements();
  view.type_ = std::move(type);
  view.type_.sizes = Sizes::exact;
  return view;
}

double Tensor::any_real(int64_t index) const {
  if (is_encoded(dtype())) {
    return decode_float(dtype(),
                        size_of(dtype()) == 1 ? data<uint8_t>()[index] : data<uint16_t>()[index]);
  }
  return with_storage_type(dtype(),
                           [&]<class T>(T) { return static_cast<double>(data<T>()[index]); });
}

int64_t Tensor::any_integer(int64_t index) const {
  if (is_float(dtype())) {
    return saturated<int64_t>(real(index));
  }
  return with_storage_type(dtype(),
                           [&]<class T>(T) { return static_cast<int64_t>(data<T>()[index]); });
}

void Tensor::set_any_real(int64_t index, double value) {
  if (is_encoded(dtype()) && size_of(dtype()) == 1) {
    data<uint8_t>()[index] = encode_float(dtype(), value);
  } else if (is_encoded(dtype())) {
    data<uint16_t>()[index] = encode_float(dtype(), value);
  } else if (bits_of(dtype()) < 8) {
    data<int8_t>()[index] =
        std::clamp(saturated<int64_t>(value), lowest_of(dtype()), highest_of(dtype()));
  } else if (dtype() == DType::boolean) {
    data<uint8_t>()[index] = value != 0 ? 1 : 0;
  } else {
    with_storage_type(dtype(), [&]<class T>(T) { data<T>()[index] = saturated<T>(value); });
  }
}

void Tensor::set_any_integer(int64_t index, int64_t value) {
  if (is_encoded(dtype()) || dtype() == DType::boolean) {
    set_real(index, static_cast<double>(value));
  } else if (bits_of(dtype()) < 8) {
    data<uint8_t>()[index] = narrowed(dtype(), value);
  } else {
    with_storage_type(dtype(), [&]<class T>(T) { data<T>()[index] = static_cast<T>(value); });
  }
}

void Tensor::copy_element(int64_t index, const Tensor& source, int64_t source_index) {
  const size_t width = size_of(dtype());
  std::memcpy(data<char>() + index * width, source.data<char>() + source_index * width, width);
}

std::vector<double> Tensor::reals() const {
  std::vector<double> values(size_);
  if (is_encoded(dtype())) {
    for (int64_t i = 0; i < size_; ++i) {
      values[i] = any_real(i);
    }
  } else {
    with_storage_type(dtype(), [&]<class T>(T) { std::copy_n(data<T>(), size_, values.begin()); });
  }
  return values;
}

std::vector<int64_t> Tensor::integers() const {
  std::vector<int64_t> values(size_);
  if (is_float(dtype())) {
    std::ranges::transform(reals(), values.begin(), saturated<int64_t>);
  } else {
    with_storage_type(dtype(), [&]<class T>(T) { std::copy_n(data<T>(), size_, values.begin()); });
  }
  return values;
}

void Tensor::set_reals(std::span<const double> values) {
  require_count(type_, values.size());
  if (needs_conversion(dtype())) {
    for (int64_t i = 0; i < size_; ++i) {
      set_real(i, values[i]);
    }
  } else {
    with_storage_type(dtype(),
                      [&]<class T>(T) { std::ranges::transform(values, data<T>(), saturated<T>); });
  }
}

void Tensor::set_integers(std::span<const int64_t> values) {
  require_count(type_, values.size());
  if (needs_conversion(dtype())) {
    for (int64_t i = 0; i < size_; ++i) {
      set_integer(i, values[i]);
    }
  } else {
    with_storage_type(dtype(), [&]<class T>(T) { std::ranges::copy(values, data<T>()); });
  }
}

}  // namespace opsweep
