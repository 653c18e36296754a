#include "conformance/runs/causes/symptom.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <regex>
#include <sstream>

#include "conformance/runs/excerpt.h"

namespace opsweep {

std::string_view name_of(Harm harm) {
  constexpr std::array names{"gross_error", "wrong_shape",     "slight_error", "overwritten_input",
                             "crash",       "wrong_placement", "refusal"};
  return names.at(static_cast<size_t>(harm));
}

namespace causes {
namespace {

bool has_wrong_outputs(const Result& result) {
  return result.error || result.reason == Reason::mismatch;
}

bool is_off_by_rounding(const Result& failure) {
  // A bound already allows one step, so the least that fails under it is two.
  constexpr double most_steps = 2;
  if (failure.deviation) {
    return failure.deviation->steps && failure.deviation->steps <= most_steps &&
           failure.deviation->ulps.value_or(0) == 0;
  }
  if (failure.error) {
    return false;  // only booleans have an error and no deviation
  }
  const std::optional<DType> type = parse_dtype(failure.dtype);
  const auto is_one_off = [](const WrongElement& element) {
    return std::abs(element.actual - element.expected) == 1;
  };
  return type && is_counted_in_steps({*type}) && failure.mismatch &&
         std::ranges::all_of(failure.mismatch->worst, is_one_off);
}

Symptom symptom_of_outputs(const Result& failure) {
  const double size = error_size_of(failure);
  if (!failure.mismatch && !failure.deviation && std::isinf(size)) {
    return {Harm::wrong_shape, failure.reason, false, failure.pattern.value_or("wrong outputs")};
  }
  const bool is_rounding = is_off_by_rounding(failure);
  return {size < least_gross_error || is_rounding ? Harm::slight_error : Harm::gross_error,
          failure.reason, is_rounding};
}

/// Unrelated crashes are announced in the same words, so what the device printed is added.
std::string opening_of(const Result& failure) {
  const std::string& message = failure.message;
  const size_t printed = message.find_first_not_of('\n', message.find('\n'));
  return failure.reason == Reason::crash && printed != std::string::npos
             ? first_line(message) + " " + first_line(message.substr(printed))
             : first_line(message);
}

/// The message without its numbers and the operator's name, which differ within one cause.
std::string outline_of(const Result& failure) {
  std::string line = shortened(opening_of(failure), 200);
  std::ranges::replace_if(
      line, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  std::istringstream words(line);
  std::string outline;
  for (std::string word; words >> word;) {
    const bool has_digit =
        std::ranges::any_of(word, [](unsigned char letter) { return std::isdigit(letter) != 0; });
    outline += has_digit || word == failure.op ? "" : word + " ";
  }
  return outline;
}

}  // namespace

double error_size_of(const Result& result) {
  if (result.error) {
    return result.error->size;
  }
  if (!result.mismatch) {
    return has_wrong_outputs(result) ? INFINITY : 0;
  }
  double largest_value = 0;
  double largest_error = 0;
  for (const WrongElement& element : result.mismatch->worst) {
    const double error = std::abs(element.actual - element.expected);
    largest_error = std::isnan(error) ? INFINITY : std::max(largest_error, error);
    largest_value =
        std::max(largest_value, std::isfinite(element.expected) ? std::abs(element.expected) : 0);
  }
  return largest_error / (largest_value > 0 ? largest_value : 1);
}

Symptom symptom_of(const Result& failure) {
  if (has_wrong_outputs(failure)) {
    return symptom_of_outputs(failure);
  }
  switch (failure.reason) {
    case Reason::refused:
      return {Harm::refusal, failure.reason};
    case Reason::unexpected_fallback:
    case Reason::beyond_limits:
    case Reason::placement_unknown:
      return {Harm::wrong_placement, failure.reason};
    case Reason::wrote_inputs:
      return {Harm::overwritten_input, failure.reason};
    default:
      return {Harm::crash, failure.reason};
  }
}

std::vector<std::string> marks_of(const Result& failure) {
  if (!has_wrong_outputs(failure)) {
    return {outline_of(failure)};
  }
  // These say that the errors have no pattern.
  constexpr std::array vague{"every element", "one element", "scattered", "wrong shape"};
  std::vector<std::string> marks;
  std::istringstream phrases(failure.pattern.value_or(""));
  for (std::string phrase; std::getline(phrases >> std::ws, phrase, ';');) {
    if (std::ranges::count(vague, phrase) == 0) {
      marks.push_back(phrase);
    }
  }
  return marks;
}

std::string fingerprint_of(const Result& failure) {
  // One lane of the hardware is a channel to one operator, and a column to another.
  static const std::regex telling(R"(\d+, \d+, \d+ and so on|always \S+ times the value)");
  const std::string pattern = failure.pattern.value_or("");
  std::smatch found;
  return std::regex_search(pattern, found, telling) ? found.str() : "";
}

Witness Witness::of(const Result& result) {
  const bool is_lost = result.failed() && symptom_of(result).harm == Harm::crash;
  return {.reason = result.reason,
          .placed = result.placed,
          .accepted = !result.is_unanswered() && !is_lost && result.placed != Placement::refused,
          .compared = result.comparison && result.comparison != Comparison::placement,
          .error_size = error_size_of(result)};
}

bool Witness::speaks_against(const Symptom& symptom, double typical_size) const {
  // One fault's errors vary with the data, so an error of nearly the size may be its too.
  constexpr double clear_factor = 16;
  switch (symptom.harm) {
    case Harm::gross_error:
    case Harm::slight_error:
      return compared &&
             (reason != symptom.reason ||
              error_size * clear_factor < std::min(typical_size, 1.0)) &&
             !std::isinf(error_size);
    case Harm::wrong_shape:
      return compared && !std::isinf(error_size);
    case Harm::overwritten_input:
      return compared && error_size == 0 && reason != symptom.reason;
    case Harm::crash:
      return accepted && reason != Reason::placement_only;
    case Harm::wrong_placement:
      return symptom.reason == Reason::unexpected_fallback
                 ? accepted && placed && placed != Placement::fallback
                 : (accepted || placed) && reason != symptom.reason && error_size == 0;
    case Harm::refusal:
      return accepted;
  }
  return false;
}

}  // namespace causes
}  // namespace opsweep
