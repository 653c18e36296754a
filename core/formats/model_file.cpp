#include "core/formats/model_file.h"

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "core/files.h"
#include "core/formats/caffe_reader.h"
#include "core/formats/tflite/reader.h"

namespace opsweep {

namespace {

namespace fs = std::filesystem;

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
  if (const fs::path twin = fs::path(prototxt).replace_extension(".caffemodel"); fs::exists(twin)) {
    return twin;
  }
  std::vector<fs::path> found;
  if (prototxt.stem() == "deploy" && fs::exists(prototxt)) {
    std::ranges::copy_if(fs::directory_iterator(fs::absolute(prototxt).parent_path()),
                         std::back_inserter(found),
                         [](const fs::path& file) { return file.extension() == ".caffemodel"; });
  }
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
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
  if (path.extension() == ".caffemodel") {
    throw InputError("{}: give the model's .prototxt; its weights are read from beside it",
                     path.string());
  }
  if (path.extension() == ".prototxt") {
    return read_caffe(path, input_shapes, unknown);
  }
  return parse_model(path, [&](auto& bytes) {
    return path.extension() == ".tflite" || is_tflite(bytes)
               ? parse_tflite(bytes, input_shapes, unknown)
               : parse_onnx(bytes, input_shapes, path.parent_path(), own, unknown);
  });
}

std::set<fs::path> weight_files_of(const fs::path& path) {
  if (path.extension() == ".prototxt") {
    const std::optional<fs::path> weights = weights_beside(path);
    return weights ? std::set{*weights} : std::set<fs::path>();
  }
  return parse_model(path,
                     [&](auto& bytes) { return external_data_of(bytes, path.parent_path()); });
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
