#include "devices/rtl_coverage.h"

#include <chrono>
#include <sstream>

#include <unistd.h>

#include "core/error.h"
#include "core/files.h"
#include "core/text.h"

namespace opsweep {
namespace {

constexpr const char* coverage_folder = "coverage";

struct CoveragePoint {
  std::string file;
  bool is_toggle = false;
  int line = 0;
  std::string what;
  std::string column;

  auto operator<=>(const CoveragePoint&) const = default;
};

template <class Integer>
Integer number_in_record(std::string_view text) {
  const auto value = parse_number<Integer>(text);
  if (!value) {
    throw InputError("'{}' is not a count", text);
  }
  return *value;
}

/// A record reads C 'FIELDS' COUNT, where each field is \1, its key, \2 and its value.
void add_coverage_record(const std::string& record, std::map<CoveragePoint, bool>& reached) {
  const size_t end = record.rfind("' ");
  if (!record.starts_with("C '") || end == std::string::npos || end < 3) {
    throw InputError("a line is not a record of Verilator's coverage");
  }
  std::map<std::string, std::string> fields;
  std::istringstream text(record.substr(3, end - 3));
  for (std::string field; std::getline(text, field, '\1');) {
    if (const size_t middle = field.find('\2'); middle != std::string::npos) {
      fields[field.substr(0, middle)] = field.substr(middle + 1);
    }
  }
  const std::string& page = fields["page"];
  const bool is_toggle = page.starts_with("v_toggle");
  if (is_toggle || page.starts_with("v_line") || page.starts_with("v_branch")) {
    const CoveragePoint point{std::filesystem::path(fields["f"]).filename(), is_toggle,
                              number_in_record<int>(fields["l"]), fields["o"], fields["n"]};
    reached[point] |= number_in_record<uint64_t>(std::string_view(record).substr(end + 2)) > 0;
  }
}

void add_coverage_of_run(const std::filesystem::path& run, std::map<CoveragePoint, bool>& reached) {
  const std::filesystem::path folder = run / coverage_folder;
  if (!std::filesystem::is_directory(folder) || std::filesystem::is_empty(folder)) {
    throw InputError("{} has no coverage: run on bpu-rtl or npu-rtl with --set coverage=on",
                     run.string());
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    parse_file<InputError>(entry.path(), [&](const std::string& bytes) {
      std::istringstream lines(bytes);
      for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with('#')) {
          add_coverage_record(line, reached);
        }
      }
    });
  }
}

}  // namespace

std::filesystem::path new_coverage_file(const std::filesystem::path& run_folder) {
  std::filesystem::create_directories(run_folder / coverage_folder);
  // A resumed run's workers may have the numbers of the earlier ones.
  const auto time = std::chrono::system_clock::now().time_since_epoch().count();
  return run_folder / coverage_folder / fmt::format("{}-{}.dat", getpid(), time);
}

std::map<std::string, FileCoverage> read_rtl_coverage(const std::vector<std::string>& run_folders) {
  std::map<CoveragePoint, bool> reached;
  for (const std::string& run : run_folders) {
    add_coverage_of_run(run, reached);
  }
  if (reached.empty()) {
    throw InputError("no case reached the RTL, so there is no coverage");
  }
  std::map<std::string, FileCoverage> files;
  for (const auto& [point, is_hit] : reached) {
    FileCoverage& file = files[point.file];
    CoverageCount& count = point.is_toggle ? file.toggles : file.lines;
    ++count.points;
    if (is_hit) {
      ++count.hit;
    } else {
      (point.is_toggle ? file.missed_toggles : file.missed_lines)
          .push_back({point.line, point.what});
    }
  }
  return files;
}

}  // namespace opsweep
