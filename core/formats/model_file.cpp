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

template <class Parse>
auto parse_model(const fs::path& path, Parse parse) {
  return parse_file(path, [&](const std::string& bytes) {
    if (bytes.empty()) {
      throw InputError("the file is empty");
    }
    if (bytes.starts_with("version https://git-lfs")) {
      throw InputError("this is a Git LFS pointer; fetch the model with `git lfs pull`");
    }
    return parse(bytes);
  });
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

Graph read_caffe(const fs::path& prototxt, const InputShapes& input_shapes, UnknownNodes unknown) {
  std::optional<CaffeWeights> weights;
  if (const std::optional<fs::path> path = weights_beside(prototxt)) {
    weights = parse_model(*path, parse_caffe_weights);
  }
  return parse_model(prototxt,
                     [&](auto& text) { return parse_caffe(text, weights, input_shapes, unknown); });
}

}  // namespace

Graph read_model(const fs::path& path, const InputShapes& input_shapes, const OwnOperators& own,
                 UnknownNodes unknown) {
  if (suffix_of(path) == ".caffemodel") {
    throw InputError("{}: give the model's .prototxt; its weights are read from beside it",
                     path.string());
  }
  if (suffix_of(path) == ".prototxt") {
    return read_caffe(path, input_shapes, unknown);
  }
  return parse_model(path, [&](auto& bytes) {
    return holds_tflite(path, bytes) ? parse_tflite(bytes, input_shapes, unknown)
                                     : parse_onnx(bytes, input_shapes, path, own, unknown);
  });
}

std::vector<DeclaredInput> inputs_of_model(const fs::path& path) {
  return parse_model(path, [&](auto& bytes) {
    if (suffix_of(path) == ".prototxt") {
      return caffe_inputs(bytes);
    }
    return holds_tflite(path, bytes) ? tflite_inputs(bytes) : onnx_inputs(bytes);
  });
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
