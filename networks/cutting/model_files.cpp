#include "networks/cutting/model_files.h"

#include <algorithm>
#include <set>

#include "core/digest.h"
#include "core/files.h"
#include "core/formats/model_file.h"
#include "networks/inputs/user_options.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

std::string absolute_text(const fs::path& path) {
  // Only the folder is resolved: a model that is a link finds its weights beside the link.
  const fs::path whole = fs::absolute(path);
  std::error_code error;
  const fs::path folder = fs::weakly_canonical(whole.parent_path(), error);
  return error ? whole : folder / whole.filename();
}

/// Of a file, or of the samples in a folder, which are read in the order of their names.
std::string digest_at(const fs::path& path) {
  std::set<fs::path> files{path};
  if (fs::is_directory(path)) {
    files.clear();
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
      if (!entry.is_directory() && !entry.path().filename().string().starts_with('.')) {
        files.insert(entry.path());
      }
    }
  }
  uint64_t hash = 0;
  for (const fs::path& file : files) {
    hash = hash_of(read_file(file), hash);
  }
  return to_digest(hash);
}

/// Where the path begins in "PATH" or "NAME=PATH". Either part may hold a '=' of its own.
size_t start_of_path(const std::string& entry) {
  std::error_code absent;
  size_t start = 0;
  while (!fs::exists(entry.substr(start), absent) && entry.find('=', start) != std::string::npos) {
    start = entry.find('=', start) + 1;
  }
  return start;
}

}  // namespace

ModelSource pinned(ModelSource source) {
  source.digests.clear();
  const auto pin = [&](const fs::path& given) {
    std::string path = absolute_text(given);
    if (std::ranges::count(source.digests, path, [](auto& entry) { return entry.first; }) == 0) {
      source.digests.emplace_back(path, digest_at(given));
    }
    return path;
  };
  const std::set<fs::path> weights = weight_files_of(source.file);
  source.file = pin(source.file);
  std::ranges::for_each(weights, pin);
  for (auto* entries : {&source.inputs, &source.calibration}) {
    for (std::string& entry : *entries) {
      const size_t start = start_of_path(entry);
      entry = entry.substr(0, start) + pin(entry.substr(start));
    }
  }
  if (!source.hb_config.empty()) {
    source.hb_config = pin(source.hb_config);
    for (const fs::path& folder : read_hb_config(source.hb_config).sample_folders) {
      if (source.calibration.empty() && fs::exists(folder)) {
        pin(folder);
      }
    }
  }
  return source;
}

std::optional<ModelSource> pinned_if_given(ModelSource source) {
  if (!source.file.empty()) {
    return pinned(std::move(source));
  }
  if (source != ModelSource()) {
    throw InputError(
        "--input, --input-shape, --calibration, --method, --node and --hb-config "
        "describe a model, so they need --from-model");
  }
  return std::nullopt;
}

void require_unchanged(const ModelSource& source) {
  for (const auto& [path, digest] : source.digests) {
    if (std::error_code error; !fs::exists(path, error)) {
      throw InputError("the cases were cut from {}, which is gone", path);
    }
    if (digest_at(path) != digest) {
      throw InputError("{} has changed since the cases were cut from it", path);
    }
  }
  if (pinned(source) != source) {
    throw InputError("the files beside {} have changed since the cases were cut from it",
                     source.file);
  }
}

}  // namespace opsweep
