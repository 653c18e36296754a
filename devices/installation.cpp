#include "devices/installation.h"

#include <dlfcn.h>

namespace opsweep {

std::filesystem::path installation_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&installation_folder), &library);
  return std::filesystem::canonical(library.dli_fname).parent_path().parent_path();
}

}  // namespace opsweep
