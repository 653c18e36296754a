#include "networks/inputs/user_model.h"

#include <algorithm>

#include "core/files.h"
#include "core/formats/model_file.h"
#include "networks/inputs/pictures.h"

namespace opsweep {
namespace {

/// The shape of a picture as an input of this declared shape would hold it.
Shape shape_of_picture(const PictureSize& size, const InputSource& source,
                       const std::optional<Shape>& declared) {
  const int64_t channels = size.channels < 3 ? 1 : 3;
  const bool has_axes = declared && declared->size() >= 3;
  const bool channels_last = has_axes ? source.has_channels_last(*declared)
                                      : source.preparation.channels_last.value_or(false);
  Shape shape = channels_last ? Shape{1, size.height, size.width, channels}
                              : Shape{1, channels, size.height, size.width};
  // A picture is made to fit the sizes that are fixed.
  for (ptrdiff_t back = 1; has_axes && back <= std::min<ptrdiff_t>(4, std::ssize(*declared));
       ++back) {
    if (const int64_t fixed = declared->end()[-back]; fixed >= 0) {
      shape.end()[-back] = fixed;
    }
  }
  return shape;
}

/// Nothing if no sample is given, or if its file does not tell.
std::optional<Shape> shape_of_sample(const InputSource& source,
                                     const std::optional<Shape>& declared) {
  if (source.tensor) {
    return source.tensor->shape();
  }
  if (source.file.empty() && source.calibration_files.empty()) {
    return std::nullopt;
  }
  const std::filesystem::path& path =
      source.file.empty() ? source.calibration_files[0] : source.file;
  if (const std::optional<Tensor> array = source.array_in(path)) {
    Shape shape = array->shape();
    if (source.file.empty() && source.is_stacked && !shape.empty()) {
      shape[0] = 1;
    }
    return shape;
  }
  return parse_file(path, [&](const std::string& bytes) {
    return is_picture(bytes)
               ? std::optional(shape_of_picture(size_of_picture(bytes), source, declared))
               : std::nullopt;
  });
}

/// The declared shape, with the sample's sizes where it is open. Either may lack a batch of 1.
Shape with_sizes_of(Shape sample, const DeclaredInput& input) {
  if (!input.shape) {
    return sample;
  }
  const Shape& shape = *input.shape;
  while (sample.size() > shape.size() && sample[0] == 1) {
    sample.erase(sample.begin());
  }
  if (sample.size() > shape.size()) {
    throw InputError("input '{}' has rank {}, so it cannot take a sample of {}", input.name,
                     shape.size(), to_string(sample));
  }
  sample = padded_to_rank(sample, shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] >= 0 && shape[axis] != sample[axis]) {
      throw InputError("input '{}' has the size {} on axis {}, so it cannot take a sample of {}",
                       input.name, shape[axis], axis, to_string(sample));
    }
  }
  return sample;
}

void require_known_inputs(const std::vector<std::string>& names, const ModelOptions& options) {
  for (const std::string& name : options.input_order) {
    if (!name.empty() && std::ranges::count(names, name) == 0) {
      throw InputError("input_name: the model has no input '{}'; its inputs are {}", name,
                       fmt::join(names, ", "));
    }
  }
  if (options.preparations.size() > names.size()) {
    throw InputError("the configuration describes {} inputs, and the model has {}",
                     options.preparations.size(), names.size());
  }
}

InputShapes settled_shapes(const std::vector<DeclaredInput>& inputs, const ModelOptions& options,
                           const SampleSources& samples) {
  InputShapes shapes = options.input_shapes;
  const auto is_open = [](const DeclaredInput& input) {
    return !input.shape || std::ranges::any_of(*input.shape, [](int64_t size) { return size < 0; });
  };
  std::vector<std::string> names;
  for (size_t i = 0; i < inputs.size(); ++i) {
    names.push_back(inputs[i].name);
    if (i < options.preparations.size() && options.preparations[i].shape) {
      shapes.emplace(inputs[i].name, *options.preparations[i].shape);
    }
  }
  require_known_inputs(names, options);
  require_input_files(names, samples);
  if (std::ranges::none_of(inputs, is_open)) {
    return shapes;
  }
  std::vector<std::string> notes;
  for (const InputSource& source : match_sources(names, samples, options, notes)) {
    const DeclaredInput& input = inputs[source.position];
    if (!is_open(input) || shapes.contains(input.name)) {
      continue;
    }
    if (const std::optional<Shape> sample = shape_of_sample(source, input.shape)) {
      shapes[input.name] = with_sizes_of(*sample, input);
    }
  }
  return shapes;
}

}  // namespace

Graph read_user_model(const UserModel& model, const OwnOperators& own, const ModelOptions& options,
                      const SampleSources& samples) {
  std::optional<ModelFile> file;
  if (const auto* path = std::get_if<std::filesystem::path>(&model)) {
    file.emplace(*path);
  }
  const bool may_tell_shapes = !samples.input_files.empty() || !samples.input_tensors.empty() ||
                               !samples.calibration_folders.empty() ||
                               !options.sample_folders.empty() || !options.preparations.empty() ||
                               !options.input_order.empty();
  InputShapes shapes = options.input_shapes;
  if (may_tell_shapes) {
    shapes = settled_shapes(file ? file->inputs() : onnx_inputs(std::get<std::string_view>(model)),
                            options, samples);
  }
  return file ? file->graph(shapes, own, UnknownNodes::kept)
              : parse_onnx(std::get<std::string_view>(model), shapes, {}, own, UnknownNodes::kept);
}

}  // namespace opsweep
