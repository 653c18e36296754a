#pragma once

#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/dtype.h"
#include "core/shape.h"

namespace opsweep {

/// real = scale × (code − zero). Several scales mean one for each index along `axis`, or for each
/// block.
struct Quantisation {
  std::vector<float> scales{1.0F};
  int32_t zero_point = 0;
  int axis = 0;
  /// If set, so many neighbours along `axis` share a scale. The scales then have the tensor's
  /// shape, with that axis counting blocks. Only such codes may be floats, or have what follows.
  int64_t block = 0;
  /// One for each scale; empty if all have `zero_point`.
  std::vector<int32_t> zero_points;
  /// What the codes stand for, each rounded to it once.
  DType real_type = DType::float32;
  /// The scales are values of this type.
  DType scale_type = DType::float32;

  /// ChannelOf gives an element's channel.
  float scale(int64_t channel = 0) const { return scales[per_channel() ? channel : 0]; }
  int32_t zero(int64_t channel) const {
    return zero_points.empty() ? zero_point : zero_points[channel];
  }
  bool in_blocks() const { return block > 0; }
  bool per_channel() const { return scales.size() > 1 || in_blocks(); }
  /// Of the scales, for a tensor of this shape.
  Shape scales_shape(Shape shape) const;
  bool operator==(const Quantisation&) const = default;
};

/// How much of a value's shape is known before execution, from most to least.
enum class Sizes : uint8_t {
  exact,
  bounded,   // they are what they would be if each selection, such as NonZero, kept everything
  open,      // only the rank is known; the sizes, and a sequence's length, are stand-ins
  unranked,  // even the rank is a stand-in
};

struct TensorType {
  DType dtype = DType::float32;
  Shape shape;
  std::optional<Quantisation> quantisation;
  /// If set, the value is a sequence of this many tensors.
  std::optional<int64_t> sequence_length;
  /// The shapes of a sequence's tensors, the first of which is `shape`. Empty if all are alike.
  std::vector<Shape> item_shapes;
  /// The value is an optional, which holds such a tensor or sequence, or nothing.
  bool is_optional = false;
  /// A Tensor's own are always exact.
  Sizes sizes = Sizes::exact;

  bool is_tensor() const { return !sequence_length && !is_optional; }
  bool is_exact() const { return sizes == Sizes::exact; }

  int64_t elements() const { return element_count(shape); }
  int64_t bytes() const { return elements() * size_of(dtype); }
  /// The type that the operator's ONNX definition sees.
  DType real_dtype() const { return quantisation ? quantisation->real_type : dtype; }
  /// The scale of a quantised tensor.
  double scale(int64_t channel = 0) const { return quantisation.value().scale(channel); }
  bool operator==(const TensorType&) const = default;
};

/// "int8 1x3x4x4"
std::string to_string(const TensorType& type);

/// A dense row-major array. Copies share their elements: write only to a tensor that you made.
/// The accessors read and write what is stored, which for a quantised tensor is its codes.
class Tensor {
 public:
  /// Filled with zeros.
  explicit Tensor(TensorType type);

  static Tensor of_reals(DType dtype, Shape shape, const std::vector<double>& values);
  static Tensor of_integers(DType dtype, Shape shape, const std::vector<int64_t>& values);
  /// A one-dimensional int64 tensor, as ONNX passes shapes and axes.
  static Tensor of_list(const std::vector<int64_t>& values);
  /// Throws InputError unless there are exactly as many bytes as the type needs. An element of
  /// less than a byte is in the low bits of its own; packing.h reads those that share one.
  static Tensor of_bytes(TensorType type, std::string_view bytes);

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t size() const { return size_; }

  /// The same bytes under another type of the same size.
  Tensor viewed_as(TensorType type) const;

  double real(int64_t index) const {
    return dtype() == DType::float32 ? data<float>()[index] : any_real(index);
  }
  /// Truncates a float. uint64 values keep their bits.
  int64_t integer(int64_t index) const {
    return dtype() == DType::int8 ? data<int8_t>()[index] : any_integer(index);
  }
  /// Rounds once to a float type; truncates and saturates to an integer type, NaN giving 0.
  void set_real(int64_t index, double value) {
    if (dtype() == DType::float32 && !std::isnan(value)) {
      data<float>()[index] = static_cast<float>(value);
    } else {
      set_any_real(index, value);
    }
  }
  /// Wraps to an integer type; rounds to a float type.
  void set_integer(int64_t index, int64_t value) {
    if (dtype() == DType::int8 || dtype() == DType::uint8) {
      data<uint8_t>()[index] = static_cast<uint8_t>(value);
    } else {
      set_any_integer(index, value);
    }
  }

  /// Copies the bits of an element of another tensor of this type.
  void copy_element(int64_t index, const Tensor& source, int64_t source_index);

  std::vector<double> reals() const;
  std::vector<int64_t> integers() const;
  /// Sets every element, as set_real and set_integer do.
  void set_reals(std::span<const double> values);
  void set_integers(std::span<const int64_t> values);

  std::span<std::byte> bytes() { return {storage_.get(), byte_count()}; }
  std::span<const std::byte> bytes() const { return {storage_.get(), byte_count()}; }
  std::string_view chars() const {
    return {reinterpret_cast<const char*>(storage_.get()), byte_count()};
  }

  /// The elements as `T`, which must be the stored type.
  template <class T>
  T* data() {
    return reinterpret_cast<T*>(storage_.get());
  }
  template <class T>
  const T* data() const {
    return reinterpret_cast<const T*>(storage_.get());
  }

 private:
  // The accessors take the commonest type inline, and leave the rest to these.
  double any_real(int64_t index) const;
  int64_t any_integer(int64_t index) const;
  void set_any_real(int64_t index, double value);
  void set_any_integer(int64_t index, int64_t value);

  size_t byte_count() const { return size_ * size_of(dtype()); }

  TensorType type_;
  int64_t size_;
  std::shared_ptr<std::byte[]> storage_;
};

}  // namespace opsweep
