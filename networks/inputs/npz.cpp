#include "networks/inputs/npz.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <utility>

#include <unzip.h>

#include "core/error.h"

namespace opsweep {
namespace {

constexpr uint64_t largest_array = uint64_t{1} << 30U;

void require_intact(bool condition) {
  if (!condition) {
    throw InputError("the .npz file is truncated or damaged");
  }
}

std::pair<std::string, std::string> read_current_array(unzFile archive) {
  unz_file_info64 entry{};
  std::array<char, 4096> stored_name{};
  require_intact(unzGetCurrentFileInfo64(archive, &entry, stored_name.data(),
                                         stored_name.size() - 1, nullptr, 0, nullptr, 0) == UNZ_OK);
  std::string name = stored_name.data();
  if (name.ends_with(".npy")) {
    name.resize(name.rfind('.'));
  }
  if (entry.uncompressed_size > largest_array) {
    throw InputError("its array '{}' has {} bytes, above the limit of {}", name,
                     entry.uncompressed_size, largest_array);
  }
  require_intact(unzOpenCurrentFile(archive) == UNZ_OK);
  // The buffer grows as bytes arrive, so a false size allocates nothing.
  constexpr size_t first_read = 1 << 20;
  std::string bytes;
  while (bytes.size() < entry.uncompressed_size) {
    const size_t have = bytes.size();
    const size_t more =
        std::min<size_t>(entry.uncompressed_size - have, std::max(have, first_read));
    bytes.resize(have + more);
    require_intact(std::cmp_equal(unzReadCurrentFile(archive, &bytes[have], more), more));
  }
  require_intact(unzCloseCurrentFile(archive) == UNZ_OK);
  return {std::move(name), std::move(bytes)};
}

}  // namespace

bool is_npz(const std::filesystem::path& path) {
  std::string mark(4, '\0');
  return std::ifstream(path, std::ios::binary).read(mark.data(), std::ssize(mark)) &&
         mark == "PK\3\4";
}

std::map<std::string, std::string> read_npz(const std::filesystem::path& path) {
  const std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen64(path.c_str()), unzClose);
  require_intact(archive != nullptr);
  std::map<std::string, std::string> arrays;
  for (int state = unzGoToFirstFile(archive.get()); state != UNZ_END_OF_LIST_OF_FILE;
       state = unzGoToNextFile(archive.get())) {
    require_intact(state == UNZ_OK);
    arrays.insert(read_current_array(archive.get()));
  }
  return arrays;
}

}  // namespace opsweep
