#pragma once

#include <filesystem>

#include "core/formats/onnx_reader.h"

namespace opsweep {

/// A model's file, read once. Each step throws InputError with the path and the cause.
class ModelFile {
 public:
  explicit ModelFile(std::filesystem::path path);

  /// The inputs that a user gives, in order.
  std::vector<DeclaredInput> inputs() const;
  Graph graph(const InputShapes& input_shapes, const OwnOperators& own, UnknownNodes unknown) const;

 private:
  std::filesystem::path path_;
  std::string bytes_;
};

/// For a caller that needs only the graph.
Graph read_model(const std::filesystem::path& path, const InputShapes& input_shapes = {},
                 const OwnOperators& own = {}, UnknownNodes unknown = UnknownNodes::refused);

/// The files beside a model that hold its weights.
std::set<std::filesystem::path> weight_files_of(const std::filesystem::path& path);

/// Parses "NAME=1x3x224x224".
std::pair<std::string, Shape> parse_input_shape(std::string_view text);

}  // namespace opsweep
