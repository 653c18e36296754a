#include "conformance/runs/stored_result.h"

#include <cmath>
#include <limits>

#include "conformance/runs/stored_run.h"
#include "core/error.h"

namespace opsweep {

CaseState CaseState::read(const Json& fields) {
  const std::optional<Verdict> verdict = parse_verdict(text_of(fields.at("verdict")));
  if (!verdict) {
    throw InputError("{} is not a verdict", fields.at("verdict").dump());
  }
  CaseState state{*verdict, text_of(fields.at("reason"))};
  if (const Json& cycles = fields.at("cycles"); !cycles.is_null()) {
    state.cycles = cycles.get<Cycles>();
  }
  if (const Json error = fields.value("error", Json()); !error.is_null()) {
    state.error = {read_error_size(error.at("size")), error.at("share")};
  }
  return state;
}

Json CaseState::describe() const {
  Json fields = {{"verdict", name_of(verdict)},
                 {"reason", text_or_null(reason)},
                 {"cycles", cycles ? Json(*cycles) : Json()}};
  if (error) {
    fields["error"] = {{"size", describe_error_size(error->size)}, {"share", error->share}};
  }
  return fields;
}

std::string CaseState::text() const {
  std::string words(name_of(verdict));
  if (!reason.empty()) {
    words += ": " + reason;
  }
  if (error) {
    words += fmt::format(", error {:.3g} in {:.3g}% of elements", error->size, 100 * error->share);
  }
  if (cycles && !failed()) {
    words += fmt::format(", {} cycles", *cycles);
  }
  return words;
}

StoredResult::StoredResult(const Json& line)
    : CaseState(read(line)),
      id(line["id"]),
      digest(text_of(line["digest"])),
      message(text_of(line["message"])),
      compared(!line["comparison"].is_null()),
      everyday(line.value("everyday", false)) {}

Json describe_error_size(double size) { return std::isfinite(size) ? Json(size) : Json("inf"); }

double read_error_size(const Json& size) {
  return size.is_number() ? size.get<double>() : std::numeric_limits<double>::infinity();
}

}  // namespace opsweep
