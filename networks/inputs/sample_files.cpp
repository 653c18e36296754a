#include "networks/inputs/sample_files.h"

#include <algorithm>

#include "core/files.h"
#include "core/formats/npy.h"
#include "networks/inputs/npz.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

size_t position_of(const std::string& name, const Names& names) {
  const auto found = name.empty() ? names.begin() : std::ranges::find(names, name);
  if (found == names.end()) {
    throw InputError("the model has no input '{}'; its inputs are {}", name,
                     fmt::join(names, ", "));
  }
  return found - names.begin();
}

std::vector<fs::path> files_at(const fs::path& path) {
  if (fs::is_regular_file(path)) {
    return {path};
  }
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    if (!entry.is_directory() && !entry.path().filename().string().starts_with('.')) {
      files.push_back(entry.path());
    }
  }
  if (error || files.empty()) {
    throw InputError("{}: {}", path.string(),
                     error ? error.message() : "the folder holds no samples");
  }
  std::ranges::sort(files);
  return files;
}

/// The input that an entry of the form NAME=PATH is for, or the end.
Names::const_iterator input_named_in(const std::string& entry, const Names& names) {
  return std::ranges::find_if(
      names, [&](const std::string& name) { return entry.starts_with(name + "="); });
}

std::vector<fs::path> path_for_each(const Names& given, const Names& names, const char* what) {
  std::vector<fs::path> paths(given.empty() ? 0 : names.size());
  std::vector<fs::path> unnamed;
  for (const std::string& entry : given) {
    const auto named = input_named_in(entry, names);
    if (named == names.end()) {
      unnamed.emplace_back(entry);
    } else {
      paths[named - names.begin()] = entry.substr(named->size() + 1);
    }
  }
  const auto lacking = static_cast<size_t>(std::ranges::count(paths, fs::path()));
  if (unnamed.size() == 1 && lacking > 1 && is_npz(files_at(unnamed[0])[0])) {
    unnamed.resize(lacking, fs::path(unnamed[0]));
  }
  if (unnamed.size() != lacking) {
    throw InputError("the model needs one {} for each of its inputs: {}", what,
                     fmt::join(names, ", "));
  }
  auto next = unnamed.begin();
  for (fs::path& path : paths) {
    path = path.empty() ? *next++ : path;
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

std::vector<fs::path> calibration_paths(const Names& inputs, const SampleSources& sources,
                                        const ModelOptions& options, Names& notes) {
  if (!sources.calibration_folders.empty() || options.sample_folders.empty()) {
    return path_for_each(sources.calibration_folders, inputs, "calibration folder");
  }
  std::vector<fs::path> folders = reordered(options.sample_folders, options.input_order, inputs);
  // A configuration often travels without its data.
  for (const fs::path& folder : folders) {
    if (!fs::exists(folder)) {
      notes.push_back(
          fmt::format("The configuration's cal_data_dir '{}' does not exist.", folder.string()));
      return {};
    }
  }
  return folders;
}

}  // namespace

std::optional<Tensor> InputSource::array_in(const fs::path& path) const {
  if (!is_npz(path)) {
    const std::string bytes = read_file(path);
    return is_npy(bytes) ? std::optional(reading(path, [&] { return parse_npy(bytes); }))
                         : std::nullopt;
  }
  const auto arrays = reading(path, [&] { return read_npz(path); });
  const auto parsed = [&](const std::string& bytes) {
    return reading(path, [&] { return parse_npy(bytes); });
  };
  for (const std::string& key : {name, fmt::format("arr_{}", position)}) {
    if (arrays.contains(key)) {
      return parsed(arrays.at(key));
    }
  }
  if (arrays.size() == 1 && owns_archives) {
    return parsed(arrays.begin()->second);
  }
  Names keys;
  for (const auto& [key, array] : arrays) {
    keys.push_back(key);
  }
  throw InputError("{} has no array for input '{}'; it has {}", path.string(), name,
                   fmt::join(keys, ", "));
}

bool InputSource::has_channels_last(const Shape& shape) const {
  const auto counts_colours = [](int64_t size) { return size == 1 || size == 3 || size == 4; };
  const int64_t first = shape.end()[-3];
  return preparation.channels_last.value_or(counts_colours(shape.back()) &&
                                            (!counts_colours(first) || shape.back() == 3));
}

void require_input_files(const Names& inputs, const SampleSources& sources) {
  for (const std::string& entry : sources.input_files) {
    const auto named = input_named_in(entry, inputs);
    const std::string path = named == inputs.end() ? entry : entry.substr(named->size() + 1);
    std::error_code error;
    if (!fs::exists(fs::status(path, error))) {
      throw InputError("cannot read {}: {}", path, error.message());
    }
  }
}

std::vector<InputSource> match_sources(const Names& inputs, const SampleSources& sources,
                                       const ModelOptions& options, Names& notes) {
  const auto preparations = reordered(options.preparations, options.input_order, inputs);
  const std::vector<fs::path> folders = calibration_paths(inputs, sources, options, notes);
  const std::vector<fs::path> files = path_for_each(sources.input_files, inputs, "input file");
  std::vector<InputSource> matched;
  for (size_t i = 0; i < inputs.size(); ++i) {
    InputSource& source = matched.emplace_back(InputSource{inputs[i], i, preparations[i]});
    if (!files.empty()) {
      source.file = files[i];
      source.owns_archives = std::ranges::count(files, files[i]) == 1;
    }
    if (!folders.empty()) {
      source.calibration_files = files_at(folders[i]);
      source.is_stacked = !fs::is_directory(folders[i]);
      source.owns_archives = source.owns_archives && std::ranges::count(folders, folders[i]) == 1;
    }
  }
  for (const auto& [name, tensor] : sources.input_tensors) {
    matched[position_of(name, inputs)].tensor = tensor;
  }
  return matched;
}

}  // namespace opsweep
