#include "core/formats/caffe_weights.h"

#include <climits>

#include <google/protobuf/unknown_field_set.h>

#include "core/error.h"

namespace opsweep {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

/// Field numbers in caffe.proto. Forks disagree on the others, which are therefore never decoded.
struct LayerFields {
  int layer;
  int name;
  int blobs;
};
constexpr LayerFields current_form{100, 1, 7};
constexpr LayerFields old_form{2, 4, 6};
constexpr int blob_data = 5;
constexpr int blob_shape = 7;
constexpr int blob_double_data = 8;
constexpr int shape_dim = 1;

/// A message read without its schema.
class Message {
 public:
  explicit Message(std::string_view bytes) {
    if (bytes.size() > INT_MAX ||
        !fields_.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
      throw InputError("not a Caffe weights file, or a truncated one");
    }
  }

  std::vector<std::string_view> strings(int number) const {
    std::vector<std::string_view> found;
    for (int i = 0; i < fields_.field_count(); ++i) {
      const UnknownField& field = fields_.field(i);
      if (field.number() == number && field.type() == UnknownField::TYPE_LENGTH_DELIMITED) {
        found.emplace_back(field.length_delimited());
      }
    }
    return found;
  }

 private:
  UnknownFieldSet fields_;
};

/// The prototxt decides a blob's shape, so it is read flat.
Tensor read_blob(const Message& blob) {
  const bool wide = !blob.strings(blob_double_data).empty();
  const DType type = wide ? DType::float64 : DType::float32;
  const std::string bytes =
      fmt::format("{}", fmt::join(blob.strings(wide ? blob_double_data : blob_data), ""));
  const Tensor values = Tensor::of_bytes({type, {std::ssize(bytes) / size_of(type)}}, bytes);
  return wide ? Tensor::of_reals(DType::float32, values.shape(), values.reals()) : values;
}

std::string serialised(const UnknownFieldSet& fields) {
  std::string bytes;
  fields.SerializeToString(&bytes);
  return bytes;
}

std::string write_blob(const Tensor& values) {
  UnknownFieldSet shape;
  for (const int64_t size : values.shape()) {
    shape.AddVarint(shape_dim, size);
  }
  UnknownFieldSet blob;
  blob.AddLengthDelimited(blob_shape, serialised(shape));
  blob.AddLengthDelimited(blob_data, std::string(values.chars()));
  return serialised(blob);
}

}  // namespace

CaffeWeights parse_caffe_weights(std::string_view bytes) {
  const Message net(bytes);
  CaffeWeights weights;
  for (const LayerFields& form : {current_form, old_form}) {
    for (const std::string_view stored : net.strings(form.layer)) {
      const Message layer(stored);
      const std::vector<std::string_view> names = layer.strings(form.name);
      std::vector<Tensor> blobs;
      for (const std::string_view blob : layer.strings(form.blobs)) {
        blobs.push_back(read_blob(Message(blob)));
      }
      if (!names.empty() && !blobs.empty()) {
        weights[std::string(names.back())] = std::move(blobs);
      }
    }
  }
  return weights;
}

std::string write_caffe_weights(const CaffeWeights& weights) {
  UnknownFieldSet net;
  net.AddLengthDelimited(1,
                         "case");  // the name, so that a model without blobs is not an empty file
  for (const auto& [name, blobs] : weights) {
    UnknownFieldSet layer;
    layer.AddLengthDelimited(current_form.name, name);
    for (const Tensor& blob : blobs) {
      layer.AddLengthDelimited(current_form.blobs, write_blob(blob));
    }
    net.AddLengthDelimited(current_form.layer, serialised(layer));
  }
  return serialised(net);
}

}  // namespace opsweep
