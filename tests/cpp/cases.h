#pragma once

#include "conformance/runs/case_source.h"

namespace opsweep {

/// The one case of a row with these parameters, and the plainest values of the others.
inline Case case_with(const Target& target, const std::string& row,
                      const std::map<std::string, std::string>& params) {
  CaseSource source;
  for (const auto& [name, value] : params) {
    source.grid[name] = {value};
  }
  return build_case(target,
                    source.plan(target, {.ops = {row}, .level = Level::nightly}).cases.at(0), 0);
}

}  // namespace opsweep
