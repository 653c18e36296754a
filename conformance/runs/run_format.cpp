#include "conformance/runs/run_format.h"

#include "conformance/runs/result_format.h"
#include "core/enum_names.h"
#include "core/error.h"
#include "core/json_fields.h"

namespace opsweep {
namespace {

constexpr std::array rule_status_names{"covered", "uncovered", "always_met", "implied"};
constexpr Named<RuleRecord::Status> as_rule_status{
    [](RuleRecord::Status status) -> std::string_view { return rule_status_names.at(status); },
    [](std::string_view name) {
      return enumerator_named<RuleRecord::Status>(rule_status_names, name);
    }};

struct LevelCodec {
  static Json write(Level level) { return name_of(level); }
  static void read(const Json& json, Level& level) {
    level = parse_level(read_record<std::string>(json));
  }
};

struct RequirementsCodec {
  static Json write(const Requirements& required) { return required.names(); }
  static void read(const Json& json, Requirements& required) {
    required = Requirements::parse(read_record<std::vector<std::string>>(json));
  }
};

struct PathOrNull {
  static Json write(const std::filesystem::path& path) { return text_or_null(path.string()); }
  static void read(const Json& json, std::filesystem::path& path) {
    path = json.is_null() ? "" : read_record<std::string>(json);
  }
};

struct FeatureValueCodec {
  static Json write(const FeatureValue& value) { return describe_value(value); }
  static void read(const Json& json, FeatureValue& value) {
    if (json.is_number()) {
      value = json.get<double>();
    } else if (json.is_string()) {
      value = json.get<std::string>();
    } else if (!json.is_null()) {
      require_type(json.is_array() && std::ranges::all_of(json, &Json::is_number_integer));
      value = json.get<std::vector<int64_t>>();
    }
  }
};

template <class Document>
Document parse_document(std::string_view text, const std::string& file) {
  const Json document = parse_shallow(text);
  if (!document.is_object()) {
    throw InputError("{} is damaged: it is not a JSON object", file);
  }
  if (const auto format = document.find("format");
      format != document.end() && format->is_number() && *format > run_format) {
    throw InputError("{} has format {} and needs a newer opsweep; this one reads format {}", file,
                     format->dump(), run_format);
  }
  try {
    return read_record<Document>(document);
  } catch (const FieldError& error) {
    throw InputError("{} is damaged: '{}' is missing or of the wrong type", file, error.path);
  } catch (const InputError& error) {
    throw InputError("{} is damaged: {}", file, error.what());
  }
}

/// The file has these two as one object.
struct ChosenCases {
  Selection& selection;
  CaseSource& source;
};

void list_fields(auto& field, ChosenCases& chosen) {
  field("ops", chosen.selection.ops);
  field("filter", chosen.selection.filter, TextOrNull());
  field("grid", chosen.source.grid);
  field("failed_in", chosen.source.failed_in, PathOrNull());
  field(unless_empty("from_model"), chosen.selection.model);
}

}  // namespace

void list_fields(auto& field, Shard& shard) {
  field("number", shard.number);
  field("count", shard.count);
}

void list_fields(auto& field, PlanSize& plan) {
  field("cases", plan.cases);
  field("digest", plan.digest);
  field(added_later("invalid_grid_points"), plan.invalid_grid_points);
}

void list_fields(auto& field, Origin& origin) {
  field("device_descriptions", origin.descriptions);
  field("labels", origin.labels);
}

void list_fields(auto& field, Interruption& interruption) {
  field("case", interruption.case_id);
  field("message", interruption.message);
}

void list_fields(auto& field, ToleranceTable& table) {
  field("op", table.op, TextOrNull());
  field("dtype", table.type, TextOrNull());
  field(unless_empty("steps"), table.steps);
  field(unless_empty("ulps"), table.ulps);
  field(unless_empty("absolute"), table.absolute);
  field(unless_empty("relative"), table.relative);
}

void list_fields(auto& field, RunDescription& run) {
  field("format", run.format);
  field("version", run.version);
  field("target", run.target);
  field("device", run.device.name);
  field(added_later("device_description"), run.device_description, TextOrNull());
  field("device_caveat", run.device_caveat, TextOrNull());
  field(added_later("working_folder"), run.working_folder, TextOrNull());
  field("seed", run.selection.seed);
  field("labels", run.labels);
  field("level", run.selection.level, LevelCodec());
  field("settings", run.device.settings);
  field("fault", run.device.fault, TextOrNull());
  field("reference", run.device.reference, TextOrNull());
  field("require", run.required, RequirementsCodec());
  field("timeout", run.timeout);
  field("started", run.started);
  ChosenCases chosen{run.selection, run.source};
  field("selection", chosen);
  field("shard", run.shard);
  field("plan", run.plan);
  field("target_origin", run.target_origin);
  field("target_files", run.target_files);
  field("provenance", run.provenance);
  field(added_later("tolerance"), run.tolerance);
  field(unless_empty("mixed"), run.mixed);
  field(unless_empty("close_errors"), run.close_errors);
  field(unless_empty("model_notes"), run.model_notes);
  field(unless_empty("reconnect"), run.device.reconnection.seconds);
  field(unless_empty("power_cycle"), run.device.reconnection.power_cycle, TextOrNull());
  field(unless_empty("interruptions"), run.interruptions);
  field(unless_empty("budget"), run.budget);
  field(added_later("repeat"), run.repeat);
  field(unless_empty("timing_version"), run.timing_version);
}

void list_fields(auto& field, VerdictCounts& counts) {
  for (const Verdict verdict : all_verdicts) {
    field(std::string(name_of(verdict)).c_str(), counts[verdict]);
  }
}

void list_fields(auto& field, ComparisonCounts& counts) {
  field("exact", counts.exact);
  field("bound", counts.bound);
  field("placement_unknown", counts.placement_unknown);
}

void list_fields(auto& field, OperatorCounts& op) {
  field("name", op.name);
  field("counts", op.counts);
}

void list_fields(auto& field, SidePlan& side) {
  field("limit", side.limit);
  field("subject", side.subject);
  field("inside", side.inside);
  field("required", side.required);
  field("impossible", side.impossible, TextOrNull());
  field("case", side.case_id, TextOrNull());
  field("actual", side.actual, FeatureValueCodec());
}

void list_fields(auto& field, RuleRecord& rule) {
  field("rule", rule.name);
  field("text", rule.text);
  field("note", rule.note);
  field("op", rule.op);
  field("row", rule.row);
  field("status", rule.status, as_rule_status);
  field("implied_by", rule.implied_by);
  field("sides", rule.sides);
}

void list_fields(auto& field, RuleCoverage& coverage) {
  field("total", coverage.total);
  field("covered", coverage.covered);
  field("list", coverage.list);
}

void list_fields(auto& field, EverydayCounts& counts) {
  field("planned", counts.planned);
  field("compared", counts.compared);
}

void list_fields(auto& field, LeftCounts& left) {
  field("cases", left.cases);
  field("operators", left.operators);
}

void list_fields(auto& field, RunDifference& difference) {
  field("subject", difference.subject);
  field("text", difference.text);
}

void list_fields(auto& field, BaselineRecord& baseline) {
  field("folder", baseline.folder, PathOrNull());
  field("started", baseline.started);
  field("cycle_threshold", baseline.cycle_threshold);
  field(added_later("cases"), baseline.cases);
  field(added_later("differences"), baseline.differences);
  field("counts", baseline.counts);
}

void list_fields(auto& field, Waiver& waiver) {
  field("pattern", waiver.pattern);
  field("reason", waiver.reason);
  field("expires", waiver.expires, TextOrNull());
  field("failure", waiver.failure, Named<Reason>{name_of, parse_reason});
  field(added_later("message"), waiver.message, TextOrNull());
  field(added_later("max_error"), waiver.max_error, Figure());
  field(added_later("max_share"), waiver.max_share);
  field(added_later("cases"), waiver.cases);
  field(added_later("entry"), waiver.entry);
  field(added_later("failures"), waiver.use.failures);
  field(added_later("above_cap"), waiver.use.above_cap);
  // These two follow from the rest, except that only `stale` says whether it had expired that day.
  std::string stale(waiver.staleness());
  field("stale", stale, TextOrNull());
  waiver.expired = stale == "expired";
  std::string remark = waiver.remark();
  field(added_later("remark"), remark, TextOrNull());
}

void list_fields(auto& field, WaiverRecords& waivers) {
  field("waived", waivers.waived);
  field("list", waivers.list);
}

void list_fields(auto& field, ErrorRecord& errors) {
  field("op", errors.op);
  field("dtype", errors.dtype);
  field("cases", errors.cases);
  field("tolerated", errors.tolerated);
  field("within_bounds", errors.within_bounds, DeviationCodec());
  field("beyond_bounds", errors.beyond_bounds, DeviationCodec());
}

void list_fields(auto& field, CauseRecord& cause) {
  field("standing", cause.standing);
  field("title", cause.title);
  field("failures", cause.failures);
  field("example", cause.example);
  field(added_later("harm"), cause.harm);
  field(added_later("operators"), cause.operators);
  field(added_later("size"), cause.size, Figure());
}

void list_fields(auto& field, GraphCounts& graph) {
  field("name", graph.name);
  field("counts", graph.counts);
}

void list_fields(auto& field, PatternCounts& pattern) {
  list_fields(field, static_cast<GraphCounts&>(pattern));
  field("near_misses", pattern.near_misses);
}

void list_fields(auto& field, PairCounts& pair) {
  field("producer", pair.producer);
  field("consumer", pair.consumer);
  field("counts", pair.counts);
}

void list_fields(auto& field, GraphCoverage& graphs) {
  field("patterns", graphs.patterns);
  field("pairs", graphs.pairs);
  field("shapes", graphs.shapes);
  field("random", graphs.random);
}

void list_fields(auto& field, Suspect& suspect) {
  field("case", suspect.case_id);
  field("nodes", suspect.nodes);
  field("operators", suspect.operators);
  field("reason", suspect.reason, Named<Reason>{name_of, parse_reason});
  field("error", suspect.error, Figure());
  field("alike", suspect.alike);
}

void list_fields(auto& field, ModelVerdicts& model) {
  field("layers", model.layers);
  field("blocks", model.blocks);
  field("whole", model.whole);
  field("suspects", model.suspects);
  field("weak_layers", model.weak_layers);
}

void list_fields(auto& field, Summary& summary) {
  list_fields(field, static_cast<RunDescription&>(summary));
  field("counts", summary.counts);
  field("comparisons", summary.comparisons);
  field("operators", summary.operators);
  field("rules", summary.rules);
  field(unless_empty("graphs"), summary.graphs);
  field(unless_empty("model"), summary.model);
  field(unless_empty("left"), summary.left);
  field("failed", summary.failed);
  field(added_later("headline"), summary.headline);
  field(added_later("skipped_by_device"), summary.skipped_by_device);
  field(added_later("withheld"), summary.withheld);
  field(added_later("weak"), summary.weak);
  field(added_later("everyday"), summary.everyday);
  field(unless_empty("baseline"), summary.baseline);
  field(unless_empty("waivers"), summary.waivers);
  field(added_later("causes"), summary.causes);
  field(added_later("tolerated"), summary.tolerated);
  field(added_later("errors"), summary.errors);
}

Json describe(const RunDescription& description) { return write_record(description); }

Json describe(const Summary& summary) { return write_record(summary); }

Json describe(const VerdictCounts& counts) { return write_record(counts); }

RunDescription parse_run_description(std::string_view text, const std::string& file) {
  return parse_document<RunDescription>(text, file);
}

Summary parse_summary(std::string_view text, const std::string& file) {
  return parse_document<Summary>(text, file);
}

}  // namespace opsweep
