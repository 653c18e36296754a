#pragma once

#include "conformance/verdicts/result.h"

namespace opsweep {

/// What a failure does to whoever relies on the device, the worst first.
enum class Harm {
  gross_error,
  wrong_shape,
  slight_error,
  overwritten_input,
  crash,
  wrong_placement,
  refusal,
};

std::string_view name_of(Harm harm);

namespace causes {

/// From this size up an error is gross: it leaves a result fewer than four good bits.
constexpr double least_gross_error = 1.0 / 16;

/// Failures of one cause have the same.
struct Symptom {
  Harm harm = Harm::crash;
  Reason reason = Reason::none;
  /// Codes that are off by a step or two, however small the right ones are.
  bool is_rounding = false;
  /// Of a wrong shape: whether it is the shape, the type or the number of the outputs.
  std::string detail;

  bool has_size() const { return harm == Harm::gross_error || harm == Harm::slight_error; }
  auto operator<=>(const Symptom&) const = default;
};

Symptom symptom_of(const Result& failure);

/// ErrorSize's `size`, or an estimate of it in a run of the first release. 0 if no value is wrong.
double error_size_of(const Result& result);

/// What a failure may have in common with others besides its symptom: the phrases of its pattern,
/// or the outline of the device's message.
std::vector<std::string> marks_of(const Result& failure);

/// What its errors show that two faults would hardly share: a period, or a factor. Often empty.
std::string fingerprint_of(const Result& failure);

/// As much of a case as says which faults it would have shown.
struct Witness {
  Reason reason = Reason::none;
  std::optional<Placement> placed;
  /// The device took the case, and answered.
  bool accepted = false;
  /// It also computed outputs, which were compared.
  bool compared = false;
  double error_size = 0;

  static Witness of(const Result& result);
  /// Whether the case is clearly free of a fault that has this symptom and typical size. One that
  /// was refused says nothing of wrong values, while a slight error does speak against a gross one.
  bool speaks_against(const Symptom& symptom, double typical_size) const;
};

}  // namespace causes
}  // namespace opsweep
