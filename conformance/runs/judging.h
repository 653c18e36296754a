#pragma once

#include <filesystem>

#include "conformance/verdicts/result.h"
#include "devices/device.h"

namespace opsweep {

/// Turns what a device did with a case into a result.
struct Judge {
  const Target& target;
  Requirements required;
  /// The profile that the device declares.
  std::string device_arithmetic;
  /// The run's folder, where a mismatch's tensors are kept; empty to keep none.
  std::filesystem::path folder;
  /// If the device computes none, it is judged on placement alone.
  bool device_computes_values = true;

  /// Compares the outputs with the references and decides. The digest is left to the caller.
  Result operator()(const CaseSpec& spec, const Case& test, const Outcome& outcome) const;
};

}  // namespace opsweep
