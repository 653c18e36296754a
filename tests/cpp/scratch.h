#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "conformance/targets/target.h"
#include "core/files.h"

namespace opsweep {

/// A folder that is removed at the end of the test.
class Scratch {
 public:
  Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "opsweep-XXXXXX";
    path_ = mkdtemp(name.data());
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(path_); }

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  Target target(const std::string& toml) const {
    write_file(path_ / "target.toml", toml);
    return load_target(path_ / "target.toml");
  }

 private:
  std::filesystem::path path_;
};

}  // namespace opsweep
