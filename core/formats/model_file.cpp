#include "core/formats/model_file.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/error.h"
#include "core/files.h"
#include "core/formats/caffe_reader.h"
#include "core/formats/tflite/reader.h"

namespace opsweep {

namespace {

namespace fs = std::filesystem;

/// In lower case.
std::string suffix_of(const fs::path& path) {
  std::string suffix = path.extension();
  std::ranges::transform(suffix, suffix.begin(), [](unsigned char c) { return std::tolower(c); });
  return suffix;
}

bool holds_tflite(const fs::path& path, std::string_view bytes) {
  return suffix_of(path) == ".tflite" || is_tflite(bytes);
}

std::string read_model_bytes(const fs::path& path) {
  std::string bytes = read_file(path);
  if (bytes.empty()) {
    throw InputError("{}: the file is empty", path.string());
  }
  if (bytes.starts_with("version https://git-lfs")) {
    throw InputError("{}: this is a Git LFS pointer; fetch the model with `git lfs pull`",
                     path.string());
  }
  return bytes;
}

template <class Parse>
auto parse_model(const fs::path& path, Parse parse) {
  const std::string bytes = read_model_bytes(path);
  return naming_file(path, [&] { return parse(bytes); });
}

/// The .caffemodel of the same stem or, for a deploy.prototxt, the only one in its folder.
std::optional<fs::path> weights_beside(const fs::path& prototxt) {
  std::vector<fs::path> found;
  std::error_code absent;
  for (const fs::path& file :
       fs::directory_iterator(fs::absolute(prototxt).parent_path(), absent)) {
    if (suffix_of(file) != ".caffemodel") {
      continue;
    }
    found.push_back(prototxt.parent_path() / file.filename());
    if (file.stem() == prototxt.stem()) {
      return found.back();
    }
  }
  return prototxt.stem() == "deploy" && found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

}  // namespace

ModelFile::ModelFile(fs::path path) : path_(std::move(path)) {
  if (suffix_of(path_) == ".caffemodel") {
    throw InputError("{}: give the model's .prototxt; its weights are read from beside it",
                     path_.string());
  }
  bytes_ = read_model_bytes(path_);
}

std::vector<DeclaredInput> ModelFile::inputs() const {
  return naming_file(path_, [&] {
    if (suffix_of(path_) == ".prototxt") {
      return caffe_inputs(bytes_);
    }
    return holds_tflite(path_, bytes_) ? tflite_inputs(bytes_) : onnx_inputs(bytes_);
  });
}

Graph ModelFile::graph(const InputShapes& input_shapes, const OwnOperators& own,
                       UnknownNodes unknown) const {
  if (suffix_of(path_) == ".prototxt") {
    std::optional<CaffeWeights> weights;
    if (const std::optional<fs::path> path = weights_beside(path_)) {
      weights = parse_model(*path, parse_caffe_weights);
    }
    return naming_file(path_, [&] { return parse_caffe(bytes_, weights, input_shapes, unknown); });
  }
  return naming_file(path_, [&] {
    return holds_tflite(path_, bytes_) ? parse_tflite(bytes_, input_shapes, unknown)
                                       : parse_onnx(bytes_, input_shapes, path_, own, unknown);
  });
}

Graph read_model(const fs::path& path, const InputShapes& input_shapes, const OwnOperators& own,
                 UnknownNodes unknown) {
  return ModelFile(path).graph(input_shapes, own, unknown);
}

std::set<fs::path> weight_files_of(const fs::path& path) {
  if (suffix_of(path) == ".prototxt") {
    const std::optional<fs::path> weights = weights_beside(path);
    return weights ? std::set{*weights} : std::set<fs::path>();
  }
  return parse_model(path, [&](auto& bytes) { return external_data_of(bytes, path); });
}

std::pair<std::string, Shape> parse_input_shape(std::string_view text) {
  const size_t equals = text.rfind('=');
  const char* end = text.data() + text.size();
  const char* separator = equals == std::string_view::npos ? end : text.data() + equals;
  Shape shape;
  while (separator != end && (shape.empty() || *separator == 'x')) {
    shape.push_back(-1);
    separator = std::from_chars(separator + 1, end, shape.back()).ptr;
  }
  if (separator != end || shape.empty() || std::ranges::min(shape) < 0) {
    throw InputError("--input-shape '{}' is not of the form NAME=1x3x224x224", text);
  }
  return {std::string(text.substr(0, equals)), shape};
}

}  // namespace opsweep
