#include "conformance/runs/result.h"

#include <cmath>

#include <nlohmann/json.hpp>

#include "conformance/cases/case_space.h"
#include "conformance/runs/error_map.h"
#include "conformance/runs/stored_run.h"

namespace opsweep {
namespace {

/// JSON has no NaN or infinity, so those are spelled out.
Json number(double value) {
  return std::isfinite(value) ? Json(value) : Json(fmt::format("{}", value));
}

Json describe_params(const Target& target, const CaseSpec& spec) {
  const CaseSpace space(target, *spec.row);
  const Draft draft = space.draft(spec.params);
  Json params = Json::object();
  for (size_t i = 0; i < spec.params.size(); ++i) {
    const Knob& knob = space.knobs()[i];
    if (draft.read_knobs()[i]) {
      params[knob.name] =
          knob.choices.empty() ? Json(spec.params[i]) : Json(knob.spell(spec.params[i]));
    }
  }
  params["opset"] = draft.opset();
  params["data"] = name_of(spec.data);
  return params;
}

Json describe_mismatch(const Mismatch& mismatch) {
  Json worst = Json::array();
  for (const WrongElement& element : mismatch.worst) {
    worst.push_back({{"index", element.index},
                     {"expected", number(element.expected)},
                     {"actual", number(element.actual)},
                     {"bound", number(element.bound)}});
  }
  const ErrorMap map = map_errors(mismatch.shape, mismatch.wrong);
  return {{"output", mismatch.output},
          {"elements", mismatch.elements},
          {"index", mismatch.worst_index},
          {"expected", number(mismatch.expected)},
          {"actual", number(mismatch.actual)},
          {"bound", number(mismatch.bound)},
          {"shape", mismatch.shape},
          {"worst", worst},
          {"map", {{"plane", map.plane}, {"axes", map.axes}}}};
}

}  // namespace

Json describe_case(const Target& target, const CaseSpec& spec) {
  return {{"id", spec.id},
          {"op", spec.row->name},
          {"params", describe_params(target, spec)},
          {"rule", text_or_null(spec.rule)},
          {"dtype", spec.type().name},
          {"documented", documented_name(spec.documented)},
          {"everyday", spec.everyday}};
}

std::string result_line(const Target& target, const CaseSpec& spec, const Result& result) {
  Json line = describe_case(target, spec);
  line["digest"] = text_or_null(result.digest);
  line["placed"] = result.placed ? Json(placed_name(*result.placed)) : Json();
  line["comparison"] = !result.comparison
                           ? Json()
                           : Json(result.comparison == Comparison::exact ? "exact" : "bound");
  line["verdict"] = name_of(result.decision.verdict);
  line["reason"] = text_or_null(result.decision.reason);
  line["cycles"] = result.cycles ? Json(*result.cycles) : Json();
  line["message"] = text_or_null(result.message);
  if (result.mismatch) {
    line["pattern"] = result.mismatch->pattern;
    const ErrorSize& error = result.mismatch->error;
    line["error"] = {{"size", number(error.size)}, {"share", error.share}};
  }
  if (result.mismatch && result.mismatch->elements > 0) {
    line["mismatch"] = describe_mismatch(*result.mismatch);
  }
  if (!result.tensors.empty()) {
    line["tensors"] = result.tensors;
  }
  return to_text(line);
}

}  // namespace opsweep
