#include "core/files.h"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/error.h"
#include "core/huge_pages.h"
#include "core/streamed_file.h"

namespace opsweep {

std::string read_file(const std::filesystem::path& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  if (error) {
    throw InputError("cannot read {}: {}", path.string(), error.message());
  }
  std::string bytes;
  bytes.reserve(size);
  ask_for_huge_pages(bytes.data(), size);
  bytes.resize(size);
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
  }
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  stream_file(path, [&](std::ostream& file) { file << bytes; });
}

}  // namespace opsweep
