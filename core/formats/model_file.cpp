#include "core/formats/model_file.h"

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "core/files.h"

namespace opsweep {

Graph read_model(const std::filesystem::path& path, const InputShapes& input_shapes) {
  const std::string bytes = read_file(path);
  try {
    if (bytes.empty()) {
      throw InputError("the file is empty");
    }
    if (bytes.starts_with("version https://git-lfs")) {
      throw InputError("this is a Git LFS pointer; fetch the model with `git lfs pull`");
    }
    return parse_onnx(bytes, input_shapes, path.parent_path());
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

std::pair<std::string, Shape> parse_input_shape(std::string_view text) {
  const size_t equals = text.rfind('=');
  const char* end = text.data() + text.size();
  const char* separator = equals == std::string_view::npos ? end : text.data() + equals;
  Shape shape;
  while (separator != end && (shape.empty() || *separator == 'x')) {
    shape.push_back(0);
    separator = std::from_chars(separator + 1, end, shape.back()).ptr;
  }
  if (separator != end || shape.empty() || std::ranges::min(shape) < 1) {
    throw InputError("--input-shape '{}' is not of the form NAME=1x3x224x224", text);
  }
  return {std::string(text.substr(0, equals)), shape};
}

}  // namespace opsweep
