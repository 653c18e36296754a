#include "networks/inputs/samples.h"

#include <algorithm>

#include "core/error.h"
#include "core/files.h"
#include "core/random.h"
#include "networks/inputs/pictures.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

Tensor random_tensor(const TensorType& type, Random& random) {
  Tensor tensor(type);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (is_float(type.dtype)) {
      tensor.set_real(i, random.real(-1, 1));
    } else if (type.quantisation || type.dtype == DType::uint8) {
      tensor.set_integer(i, random.integer(lowest_of(type.dtype), highest_of(type.dtype)));
    } else {
      tensor.set_integer(i, random.integer(0, 1));  // likely an index or a mask
    }
  }
  return tensor;
}

void normalise(std::vector<double>& values, const Shape& shape, const InputPreparation& by) {
  const auto channels = static_cast<int64_t>(std::max(by.means.size(), by.scales.size()));
  const bool channels_first =
      shape.size() > 1 && shape[1] == channels && !by.channels_last.value_or(false);
  if (channels > 1 && !channels_first && (shape.empty() || shape.back() != channels)) {
    throw InputError("the configuration normalises {} channels, and the input is {}", channels,
                     to_string(shape));
  }
  const int64_t inner = channels_first ? element_count(shape, 2, shape.size()) : 1;
  const int64_t run = channels == 1 ? std::ssize(values) : inner;
  for (int64_t first = 0; first < std::ssize(values); first += run) {
    const size_t channel = first / run % channels;
    const double mean = by.means[channel % by.means.size()];
    const double scale = by.scales[channel % by.scales.size()];
    for (double& value : std::span(values).subspan(first, run)) {
      value = (value - mean) * scale;
    }
  }
}

}  // namespace

void require_tensors_at_ends(const Graph& graph, std::string_view command) {
  for (const auto* names : {&graph.inputs, &graph.outputs}) {
    for (const std::string& name : *names) {
      if (const TensorType& type = graph.value(name).type; !type.is_tensor()) {
        throw InputError("{} takes and gives only tensors, and '{}' is {}", command, name,
                         type.is_optional ? "an optional" : "a sequence");
      }
    }
  }
}

Samples::Samples(const Graph& graph, const SampleSources& sources, const ModelOptions& options)
    : sources_(match_sources(
          {graph.inputs.begin(), graph.inputs.end() - static_cast<ptrdiff_t>(sources.stand_ins)},
          sources, options, notes_)) {
  for (const std::string& name : graph.inputs) {
    types_.push_back(graph.value(name).type);
  }
  count_calibration_samples();
  Random random(sources.seed);
  for (size_t i = 0; i < types_.size(); ++i) {
    const InputSource* source = i < sources_.size() ? &sources_[i] : nullptr;
    if (source != nullptr && !sources.input_tensors.empty()) {
      if (!source->tensor) {
        throw InputError("no values are given for input '{}'", source->name);
      }
      input_.push_back(fitted(*source->tensor, i));
    } else if (source != nullptr && !source->file.empty()) {
      input_.push_back(read(source->file, i));
      note_picture(source->file, i);
    } else if (source != nullptr && calibration_count_ > 0) {
      input_.push_back(calibration_sample(i, 0));
      note_picture(source->calibration_files[0], i);
    } else {
      input_.push_back(random_tensor(types_[i], random));
    }
  }
  const bool has_no_input = sources.input_files.empty() && sources.input_tensors.empty();
  is_calibrated_on_ = has_no_input || calibration_count_ == 0;
  if (has_no_input) {
    is_random_ = calibration_count_ == 0;
    notes_.push_back(
        is_random_ ? fmt::format("No input was given, so it is random, with seed {}.", sources.seed)
                   : "No input was given, so it is the first calibration sample.");
  }
}

void Samples::count_calibration_samples() {
  for (const InputSource& source : sources_) {
    size_t count = source.calibration_files.size();
    const int64_t elements = types_[source.position].elements();
    const auto array =
        source.is_stacked ? source.array_in(source.calibration_files[0]) : std::nullopt;
    if (array && elements > 0 && array->size() > elements && array->size() % elements == 0) {
      stacks_.emplace(source.position, *array);
      count = array->size() / elements;
    }
    if (source.position > 0 && count != calibration_count_) {
      throw InputError("input '{}' has {} calibration samples, and input '{}' has {}",
                       sources_[0].name, calibration_count_, source.name, count);
    }
    calibration_count_ = count;
  }
}

Tensor Samples::calibration_sample(size_t input, size_t index) const {
  const InputSource& source = sources_[input];
  if (!stacks_.contains(input)) {
    return read(source.calibration_files.at(index), input);
  }
  const Tensor& stack = stacks_.at(input);
  TensorType one = stack.type();
  if (one.shape[0] % static_cast<int64_t>(calibration_count_) != 0) {
    return reading(source.calibration_files[0], [&] { return fitted(stack, input); });
  }
  one.shape[0] /= static_cast<int64_t>(calibration_count_);
  const Tensor sample =
      Tensor::of_bytes(one, stack.chars().substr(index * one.bytes(), one.bytes()));
  return reading(source.calibration_files[0], [&] { return fitted(sample, input); });
}

std::vector<Tensor> Samples::calibration(size_t index) const {
  std::vector<Tensor> sample = input_;
  for (size_t i = 0; i < sources_.size(); ++i) {
    sample[i] = calibration_sample(i, index);
  }
  return sample;
}

Tensor Samples::fitted(const Tensor& values, size_t input) const {
  const TensorType& type = types_[input];
  if (without_ones(values.shape()) != without_ones(type.shape)) {
    throw InputError("input '{}' has the shape {}, not {}", sources_[input].name,
                     to_string(type.shape), to_string(values.shape()));
  }
  if (!is_float(type.dtype) && values.dtype() == type.dtype) {
    return values.viewed_as(type);
  }
  std::vector<double> reals = values.reals();
  if (is_float(type.real_dtype())) {
    normalise(reals, type.shape, sources_[input].preparation);
  }
  if (!is_float(type.dtype) &&
      !std::ranges::all_of(reals, [](double x) { return std::isfinite(x); })) {
    throw InputError("input '{}' is {}, which has no NaN or infinity", sources_[input].name,
                     name_of(type.dtype));
  }
  Tensor normalised({type.real_dtype(), type.shape});
  normalised.set_reals(reals);
  return quantise(normalised, type);
}

Tensor Samples::picture(std::string_view bytes, size_t input) const {
  const InputSource& source = sources_[input];
  const Shape shape =
      padded_to_rank(types_[input].shape, std::max<size_t>(types_[input].shape.size(), 3));
  const bool channels_last = source.has_channels_last(shape);
  const auto last = shape.end();
  const PictureSize size = channels_last ? PictureSize{last[-3], last[-2], last[-1]}
                                         : PictureSize{last[-2], last[-1], last[-3]};
  if (size.channels != 1 && size.channels != 3 && size.channels != 4) {
    throw InputError("input '{}' is {}, which is no picture of 1, 3 or 4 channels", source.name,
                     to_string(types_[input].shape));
  }
  const Tensor pixels = decode_picture(bytes, size);
  const int64_t area = size.height * size.width;
  // Unless they are normalised, pixels are the codes of an input that has 256.
  const TensorType& type = types_[input];
  const bool are_codes =
      type.quantisation && size_of(type.dtype) == 1 && !source.preparation.normalises();
  const int64_t black = are_codes ? lowest_of(type.dtype) : 0;
  // Every image of a batch is this one.
  Tensor values({are_codes ? type.dtype : DType::float32, type.shape});
  for (int64_t i = 0; i < values.size(); ++i) {
    const int64_t pixel = channels_last ? i / size.channels % area : i % area;
    int64_t channel = (channels_last ? i : i / area) % size.channels;
    if (source.preparation.is_bgr && size.channels >= 3 && channel < 3) {
      channel = 2 - channel;
    }
    values.set_integer(i, black + pixels.integer(pixel * size.channels + channel));
  }
  return values;
}

void Samples::note_picture(const fs::path& path, size_t input) {
  const InputPreparation& how = sources_[input].preparation;
  const std::string bytes = read_file(path);
  if (!is_picture(bytes)) {
    return;
  }
  const PictureSize size = size_of_picture(bytes);
  const char* treatment = "that are then normalised";
  if (!is_float(types_[input].real_dtype())) {
    treatment = "from 0 to 255, which an input of integers takes without normalising";
  } else if (!how.normalises()) {
    treatment = types_[input].quantisation ? "that are taken as its codes"
                                           : "from 0 to 255; --mean and --scale normalise them";
  }
  notes_.push_back(fmt::format(
      "The picture of {}x{} pixels is fitted to input '{}', which is {}, as {} values {}.",
      size.width, size.height, sources_[input].name, to_string(types_[input].shape),
      how.is_bgr ? "BGR" : "RGB", treatment));
}

Tensor Samples::read(const fs::path& path, size_t input) const {
  const InputSource& source = sources_[input];
  if (const std::optional<Tensor> array = source.array_in(path)) {
    return reading(path, [&] { return fitted(*array, input); });
  }
  const TensorType& type = types_[input];
  return parse_file(path, [&](const std::string& bytes) {
    const DType stated = source.preparation.raw_type.value_or(type.dtype);
    for (const DType stored : {stated, type.dtype, DType::float32, DType::uint8}) {
      if (const TensorType raw{stored, type.shape}; raw.bytes() == std::ssize(bytes)) {
        return fitted(Tensor::of_bytes(raw, bytes), input);
      }
    }
    if (is_picture(bytes)) {
      return fitted(picture(bytes, input), input);
    }
    throw InputError(
        "{} bytes are neither a .npy, .npz, JPEG or PNG file nor the {} raw float32 or uint8 "
        "values "
        "of input '{}'",
        bytes.size(), to_string(type.shape), source.name);
  });
}

std::vector<Tensor> as_inputs_of(const Graph& graph, std::vector<Tensor> sample) {
  for (size_t i = 0; i < sample.size(); ++i) {
    if (!graph.value(graph.inputs.at(i)).type.quantisation) {
      sample[i] = dequantise(sample[i]);
    }
  }
  return sample;
}

}  // namespace opsweep
