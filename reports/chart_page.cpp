#include "reports/chart_page.h"

#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace opsweep {

std::map<std::string, std::string_view> report_page_files();

std::string chart_page(const std::string& kind, const Json& data) {
  const auto files = report_page_files();
  return fmt::format(
      fmt::runtime(files.at("charts.html")), fmt::arg("kind", kind),
      fmt::arg("style", files.at("charts.css")),
      fmt::arg("script", fmt::format("{}\n{}", files.at("charts.js"), files.at(kind + ".js"))),
      fmt::arg("run", script_safe(data)));
}

}  // namespace opsweep
