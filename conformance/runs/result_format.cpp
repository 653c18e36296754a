#include "conformance/runs/result_format.h"

#include <cmath>

#include "core/enum_names.h"
#include "core/error.h"
#include "core/json_fields.h"

namespace opsweep {
namespace {

constexpr std::array comparison_names{"exact", "bound", "placement"};
constexpr Named<Comparison> as_comparison{
    [](Comparison kind) -> std::string_view {
      return comparison_names.at(static_cast<size_t>(kind));
    },
    [](std::string_view name) { return enumerator_named<Comparison>(comparison_names, name); }};

struct ParametersCodec {
  static Json write(const decltype(CaseLabel::params)& params) {
    Json object = object_with_room(params.size());
    for (const auto& [name, parameter] : params) {
      object[name] = std::visit([](const auto& value) { return Json(value); }, parameter);
    }
    return object;
  }
  static void read(const Json& json, decltype(CaseLabel::params)& params) {
    require_type(json.is_object());
    for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
      require_type(value.is_string() || value.is_number_integer());
      params.emplace_back(name, value.is_string() ? Parameter(value.get<std::string>())
                                                  : Parameter(value.get<int64_t>()));
    }
  }
};

/// For a flag that few results have.
struct TrueOrNull {
  static Json write(bool flag) { return flag ? Json(true) : Json(); }
  static void read(const Json& json, bool& flag) {
    require_type(json.is_boolean() || json.is_null());
    flag = json == true;
  }
};

/// A run without the field `undrawn` says so only in the message of a case that it never built.
bool reads_as_undrawn(const Result& result) {
  return result.digest.empty() && result.message.starts_with("the bench ended before it");
}

void list_decision(auto& field, CaseState& state) {
  field("verdict", state.verdict, Named<Verdict>{name_of, parse_verdict});
  field("reason", state.reason, Named<Reason>{name_of, parse_reason});
  field("cycles", state.cycles);
}

template <class Record>
Record read_or_refuse(const Json& fields) {
  try {
    return read_record<Record>(fields);
  } catch (const FieldError& error) {
    throw InputError("'{}' is missing or of the wrong type", error.path);
  }
}

}  // namespace

void list_fields(auto& field, ErrorSize& error) {
  field("size", error.size, Figure());
  field("share", error.share);
}

void list_fields(auto& field, CaseShapes& shapes) {
  field("input", shapes.input);
  field("output", shapes.output);
}

void list_fields(auto& field, Deviation& deviation) {
  field(unless_empty("steps"), deviation.steps, Figure());
  field(unless_empty("ulps"), deviation.ulps, Figure());
  field("absolute", deviation.absolute, Figure());
  field("relative", deviation.relative, Figure());
}

void list_fields(auto& field, WrongElement& element) {
  field("index", element.index);
  field("expected", element.expected, Figure());
  field("actual", element.actual, Figure());
  field("bound", element.bound, Figure());
}

void list_fields(auto& field, ErrorMap& map) {
  field("plane", map.plane);
  field("axes", map.axes);
}

void list_fields(auto& field, WrongOutput& wrong) {
  field("output", wrong.output);
  field("elements", wrong.elements);
  list_fields(field, wrong.worst_element);
  field("shape", wrong.shape);
  field("worst", wrong.worst);
  field("map", wrong.map);
}

void list_fields(auto& field, MisplacedNode& node) {
  field("name", node.name);
  field("op", node.op);
  field("documented", node.documented, Named<Placement>{documented_name, parse_placement});
  field("placed", node.placed, Named<Placement>{placed_name, parse_placement});
}

void list_fields(auto& field, CaseLabel& label) {
  field("id", label.id);
  field("op", label.op);
  field("params", label.params, ParametersCodec());
  field("rule", label.rule, TextOrNull());
  field("dtype", label.dtype);
  field("documented", label.documented, Named<Placement>{documented_name, parse_placement});
  field(added_later("everyday"), label.everyday);
  field(unless_empty("inferences"), label.inferences);
}

void list_fields(auto& field, CaseState& state) {
  list_decision(field, state);
  field(unless_empty("error"), state.error);
}

void list_fields(auto& field, Result& result) {
  list_fields(field, static_cast<CaseLabel&>(result));
  field("digest", result.digest, TextOrNull());
  field("placed", result.placed, Named<Placement>{placed_name, parse_placement});
  field(unless_empty("misplaced"), result.misplaced);
  field("comparison", result.comparison, as_comparison);
  list_decision(field, result);
  field("message", result.message, TextOrNull());
  field(unless_empty("pattern"), result.pattern);
  field(unless_empty("error"), result.error);
  field(unless_empty("mismatch"), result.mismatch);
  field(unless_empty("wrong_node"), result.wrong_node, TextOrNull());
  field(unless_empty("inference"), result.inference);
  field(unless_empty("shapes"), result.shapes);
  field(unless_empty("deviation"), result.deviation);
  field(added_later("tolerated"), result.tolerated);
  field(unless_empty("tensors"), result.tensors, TextOrNull());
  field(unless_empty("undrawn"), result.undrawn, TrueOrNull());
}

Json describe(const CaseLabel& label) { return write_record(label); }

Json describe(const CaseState& state) { return write_record(state); }

Json describe(const Result& result) { return write_record(result); }

CaseLabel read_case_label(const Json& fields) { return read_or_refuse<CaseLabel>(fields); }

CaseState read_case_state(const Json& fields) { return read_or_refuse<CaseState>(fields); }

std::string result_line(const Result& result) { return to_text(describe(result)); }

std::optional<Result> parse_result(std::string_view line) {
  try {
    auto result = read_record<Result>(parse_shallow(line));
    result.undrawn = result.undrawn || reads_as_undrawn(result);
    return result;
  } catch (const FieldError&) {
    return std::nullopt;
  }
}

bool is_failure_line(std::string_view line) {
  return line.find(R"("verdict":"fail")") != std::string_view::npos;
}

Json DeviationCodec::write(const Deviation& deviation) { return write_record(deviation); }

void DeviationCodec::read(const Json& json, Deviation& deviation) {
  deviation = read_record<Deviation>(json);
}

Json Figure::write(double value) {
  return std::isfinite(value) ? Json(value) : Json(fmt::to_string(value));
}

void Figure::read(const Json& json, double& value) {
  require_type(json.is_number() || json.is_string());
  value = json.is_number() ? json.get<double>()
                           : std::strtod(json.get_ref<const std::string&>().c_str(), nullptr);
  require_type(json.is_number() || !std::isfinite(value));
}

}  // namespace opsweep
