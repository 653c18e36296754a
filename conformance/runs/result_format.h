#pragma once

// Results as JSON: the lines of results.jsonl, and their parts in other files.

#include "conformance/verdicts/result.h"
#include "core/json.h"

namespace opsweep {

Json describe(const CaseLabel& label);
Json describe(const CaseState& state);
Json describe(const Result& result);

/// These throw InputError for a field that is missing or of the wrong type.
CaseLabel read_case_label(const Json& fields);
CaseState read_case_state(const Json& fields);

/// A line of results.jsonl, without its line break.
std::string result_line(const Result& result);
/// Nothing unless the text is a whole result, with every field of the right type.
std::optional<Result> parse_result(std::string_view line);
/// Far quicker than parsing it.
bool is_failure_line(std::string_view line);

/// The codec of a number that may be infinite or NaN. JSON has neither, so they are spelled out.
struct Figure {
  static Json write(double value);
  static void read(const Json& json, double& value);
};

/// For a deviation in another record than a result.
struct DeviationCodec {
  static Json write(const Deviation& deviation);
  static void read(const Json& json, Deviation& deviation);
};

}  // namespace opsweep
