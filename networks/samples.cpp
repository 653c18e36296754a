#include "networks/samples.h"

#include <algorithm>

#include "core/error.h"
#include "core/files.h"
#include "core/formats/npy.h"
#include "core/random.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

size_t position_of(const std::string& name, const Names& names) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw InputError("the model has no input '{}'; its inputs are {}", name,
                     fmt::join(names, ", "));
  }
  return found - names.begin();
}

std::vector<fs::path> path_for_each(const Names& given, const Names& names, const char* what) {
  std::vector<fs::path> paths(given.empty() ? 0 : names.size());
  for (size_t i = 0; i < std::min(given.size(), names.size()); ++i) {
    const auto named = std::ranges::find_if(
        names, [&](const std::string& name) { return given[i].starts_with(name + "="); });
    if (named == names.end()) {
      paths[i] = given[i];
    } else {
      paths[named - names.begin()] = given[i].substr(named->size() + 1);
    }
  }
  if (given.size() != paths.size() || std::ranges::count(paths, fs::path()) > 0) {
    throw InputError("the model needs one {} for each of its inputs: {}", what,
                     fmt::join(names, ", "));
  }
  return paths;
}

/// A configuration's list, which follows `order`, in the order of `names`.
template <class Item>
std::vector<Item> reordered(const std::vector<Item>& items, const Names& order,
                            const Names& names) {
  std::vector<Item> result(names.size());
  for (size_t i = 0; i < std::min(items.size(), names.size()); ++i) {
    result[i < order.size() ? position_of(order[i], names) : i] = items[i];
  }
  return result;
}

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

void normalise(std::vector<double>& values, const Shape& shape, const Normalisation& by) {
  const auto channels = static_cast<int64_t>(std::max(by.means.size(), by.scales.size()));
  const bool channels_first = shape.size() > 1 && shape[1] == channels;
  if (channels > 1 && !channels_first && (shape.empty() || shape.back() != channels)) {
    throw InputError("the configuration normalises {} channels, and the input is {}", channels,
                     to_string(shape));
  }
  const int64_t inner = channels_first ? element_count(shape, 2, shape.size()) : 1;
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t channel = i / inner % channels;
    values[i] =
        (values[i] - by.means[channel % by.means.size()]) * by.scales[channel % by.scales.size()];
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
    : names_(graph.inputs.begin(), graph.inputs.end() - static_cast<ptrdiff_t>(sources.stand_ins)),
      normalisations_(reordered(options.normalisations, options.input_order, names_)) {
  for (const std::string& name : names_) {
    types_.push_back(graph.value(name).type);
  }
  std::vector<fs::path> folders =
      path_for_each(sources.calibration_folders, names_, "calibration folder");
  if (folders.empty() && !options.sample_folders.empty()) {
    folders = reordered(options.sample_folders, options.input_order, names_);
    // A configuration often travels without its data.
    if (const auto missing =
            std::ranges::find_if(folders, [](auto& folder) { return !fs::exists(folder); });
        missing != folders.end()) {
      notes_.push_back(
          fmt::format("The configuration's cal_data_dir '{}' does not exist.", missing->string()));
      folders.clear();
    }
  }
  list_files(folders);

  const std::vector<fs::path> files = path_for_each(sources.input_files, names_, "input file");
  for (const auto& [name, tensor] : sources.input_tensors) {
    position_of(name, names_);
  }
  Random random(sources.seed);
  for (size_t i = 0; i < names_.size(); ++i) {
    if (!sources.input_tensors.empty()) {
      if (!sources.input_tensors.contains(names_[i])) {
        throw InputError("no values are given for input '{}'", names_[i]);
      }
      input_.push_back(fitted(sources.input_tensors.at(names_[i]), i));
    } else if (!files.empty() || !files_.empty()) {
      input_.push_back(read(files.empty() ? files_[i][0] : files[i], i));
    } else {
      input_.push_back(random_tensor(types_[i], random));
    }
  }
  for (size_t i = names_.size(); i < graph.inputs.size(); ++i) {
    input_.push_back(random_tensor(graph.value(graph.inputs[i]).type, random));
  }
  if (files.empty() && sources.input_tensors.empty()) {
    is_random_ = files_.empty();
    notes_.push_back(
        files_.empty()
            ? fmt::format("No input was given, so it is random, with seed {}.", sources.seed)
            : "No input was given, so it is the first calibration sample.");
  }
}

void Samples::list_files(const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders) {
    std::vector<fs::path>& files = files_.emplace_back();
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      if (!entry.is_directory() && !entry.path().filename().string().starts_with('.')) {
        files.push_back(entry.path());
      }
    }
    if (error || files.empty()) {
      throw InputError("{}: {}", folder.string(),
                       error ? error.message() : "the folder holds no samples");
    }
    if (files.size() != files_[0].size()) {
      throw InputError("{} holds {} samples, and {} holds {}", folders[0].string(),
                       files_[0].size(), folder.string(), files.size());
    }
    std::ranges::sort(files);
  }
}

std::vector<Tensor> Samples::calibration(size_t index) const {
  std::vector<Tensor> sample;
  for (size_t i = 0; i < files_.size(); ++i) {
    sample.push_back(read(files_[i].at(index), i));
  }
  sample.insert(sample.end(), input_.begin() + std::ssize(sample), input_.end());
  return sample;
}

Tensor Samples::fitted(const Tensor& values, size_t input) const {
  const TensorType& type = types_[input];
  if (without_ones(values.shape()) != without_ones(type.shape)) {
    throw InputError("input '{}' has the shape {}, not {}", names_[input], to_string(type.shape),
                     to_string(values.shape()));
  }
  if (!is_float(type.dtype) && values.dtype() == type.dtype) {
    return values.viewed_as(type);
  }
  std::vector<double> reals = values.reals();
  if (is_float(type.real_dtype())) {
    normalise(reals, type.shape, normalisations_[input]);
  }
  return quantise(Tensor::of_reals(type.real_dtype(), type.shape, reals), type);
}

Tensor Samples::read(const fs::path& path, size_t input) const {
  const std::string bytes = read_file(path);
  const TensorType& type = types_[input];
  try {
    if (is_npy(bytes)) {
      return fitted(parse_npy(bytes), input);
    }
    for (const DType stored : {type.dtype, DType::float32, DType::uint8}) {
      if (const TensorType raw{stored, type.shape}; raw.bytes() == std::ssize(bytes)) {
        return fitted(Tensor::of_bytes(raw, bytes), input);
      }
    }
    throw InputError(
        "{} bytes are neither a .npy file nor the {} raw float32 or uint8 values of input '{}'",
        bytes.size(), to_string(type.shape), names_[input]);
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

}  // namespace opsweep
