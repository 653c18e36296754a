#include "reports/stored_run.h"

#include <fstream>

#include "core/files.h"

namespace opsweep {

StoredRun::StoredRun(const std::filesystem::path& path)
    : folder(path), summary(Json::parse(read_file(path / "summary.json"))) {}

void StoredRun::for_each_result(const std::function<void(const Json&)>& visit) const {
  std::ifstream file(folder / "results.jsonl");
  for (std::string line; std::getline(file, line);) {
    visit(Json::parse(line));
  }
}

std::string text_of(const Json& field) { return field.is_null() ? "" : field.get<std::string>(); }

}  // namespace opsweep
