#pragma once

#include <filesystem>
#include <functional>
#include <ostream>

namespace opsweep {

/// Replaces a file in one step with what `write` gives, which is never all in memory. If anything
/// fails, the file stays as it was.
void stream_file(const std::filesystem::path& path,
                 const std::function<void(std::ostream&)>& write);

}  // namespace opsweep
