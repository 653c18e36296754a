#include "conformance/runs/origin.h"

#include <algorithm>

#include <fmt/format.h>

#include "conformance/runs/run_description.h"

namespace opsweep {
namespace {

std::string joined(Origin::Values values, std::string_view separator) {
  if (values.size() > 1) {
    std::ranges::replace(values, std::string(), std::string("(none)"));
  }
  return fmt::format("{}", fmt::join(values, separator));
}

std::string in_quotes(const std::string& value) {
  return value.empty() ? "absent" : "'" + value + "'";
}

}  // namespace

Origin Origin::of(const RunDescription& run) {
  if (run.mixed) {
    return *run.mixed;
  }
  Origin origin{.descriptions = {run.device_description}};
  for (const auto& [name, value] : run.labels) {
    origin.labels[name] = {value};
  }
  return origin;
}

void Origin::record_in(RunDescription& run) const {
  bool is_mixed = descriptions.size() > 1;
  run.device_description = joined(descriptions, "; ");
  run.labels.clear();
  for (const auto& [name, values] : labels) {
    run.labels[name] = joined(values, ", ");
    is_mixed = is_mixed || values.size() > 1;
  }
  if (is_mixed) {
    run.mixed = *this;
  }
}

std::string Origin::add(const Origin& part) {
  std::string difference;
  const auto add_values = [&](const std::string& subject, Values& known, const Values& more) {
    const Values before = known;
    for (const std::string& value : more) {
      if (std::ranges::find(known, value) != known.end()) {
        continue;
      }
      known.push_back(value);
      if (difference.empty() && !before.empty()) {
        difference = fmt::format("{} is {}, not {}", subject, in_quotes(value),
                                 in_quotes(joined(before, ", ")));
      }
    }
  };
  add_values("the device's description", descriptions, part.descriptions);
  const Values none{""};
  for (const auto& [name, values] : part.labels) {
    labels.try_emplace(name, none);
  }
  for (auto& [name, values] : labels) {
    add_values("the label " + name, values,
               part.labels.contains(name) ? part.labels.at(name) : none);
  }
  return difference;
}

}  // namespace opsweep
