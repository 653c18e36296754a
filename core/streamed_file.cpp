#include "core/streamed_file.h"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/error.h"

namespace opsweep {

void stream_file(const std::filesystem::path& path,
                 const std::function<void(std::ostream&)>& write) {
  const std::filesystem::path draft = path.string() + ".part";
  try {
    std::ofstream file(draft, std::ios::binary);
    write(file);
    file.close();
    if (!file) {
      throw Error("cannot write {}: {}", path.string(), std::strerror(errno));
    }
  } catch (...) {
    std::error_code ignored;
    std::filesystem::remove(draft, ignored);
    throw;
  }
  std::filesystem::rename(draft, path);
}

}  // namespace opsweep
