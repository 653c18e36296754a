#pragma once

#include <filesystem>

#include "conformance/cases/plan.h"
#include "core/json.h"
#include "vectors/memory_image.h"

namespace opsweep {

/// The number of the layout of a folder of vectors, which docs/devices.md describes.
constexpr int vectors_format = 1;

/// What manifest.json says of a whole folder. Each case's folder has a case.json.
struct Manifest {
  struct Entry {
    std::string id;
    std::string folder;
    /// Of its case.json.
    std::string checksum;
  };

  std::string target_origin;
  std::map<std::string, std::string> target_files;
  Selection selection;
  /// "onnx", "tflite" or "float".
  std::string model;
  MemoryLayout layout;
  std::vector<Entry> cases;
  /// The cases that the model's format cannot hold, with the reasons.
  std::map<std::string, std::string> left_out;
  /// Of `selection.model`.
  ModelNotes model_notes;

  void write(const std::filesystem::path& folder) const;
  /// Throws InputError with the cause.
  static Manifest read(const std::filesystem::path& folder);
};

/// XXH3's 64 bits in hexadecimal. A text file, as its name tells, is taken without the carriage
/// returns and byte-order mark that it may gain on its way through other systems.
std::string checksum_of_file(const std::filesystem::path& name, std::string_view bytes);

}  // namespace opsweep
