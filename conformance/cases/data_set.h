#pragma once

#include "conformance/cases/draft.h"
#include "core/random.h"

namespace opsweep {

/// The kinds of values that a case runs on. docs/architecture.md says what each is for.
enum class DataSet {
  random,
  negative,
  extremes,
  ties,
  every_code,
  cancellation,
  sparse,
  large,
  large_positive,
  large_negative,
  subnormal,
  special,
  contrast,
};

std::string_view name_of(DataSet data);
std::optional<DataSet> parse_data_set(std::string_view name);

/// Whether its values are of moderate size, and lie in no pattern that an order of summation could
/// fall in with.
bool is_unpatterned(DataSet data);

bool sums_terms(const Operator& op);

/// Those that mean something for this operator and type. `contrast` suits any and is not among
/// them: it is planned only in place of `random` data that could not tell.
std::vector<DataSet> data_sets_for(const Operator& op, const CaseType& type);

/// Fills a source of the node under test, whose type has its final scales.
Tensor generate(DataSet data, const Source& source, const TensorType& type, const NodeView& subject,
                Random& random);

}  // namespace opsweep
