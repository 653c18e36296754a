#pragma once

#include <filesystem>

namespace opsweep {

/// The folder above opsweep's own bin/, lib/ and include/, wherever it was built or installed.
std::filesystem::path installation_folder();

}  // namespace opsweep
