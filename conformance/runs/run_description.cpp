#include "conformance/runs/run_description.h"

#include <fmt/chrono.h>

#include "conformance/runs/stored_run.h"
#include "conformance/targets/listing.h"
#include "core/digest.h"
#include "core/version.h"

namespace opsweep {

Json describe_run(const Target& target, const SweepOptions& options, size_t cases,
                  uint64_t plan_digest) {
  const Selection& selection = options.selection;
  return {{"format", run_format},
          {"version", version()},
          {"target", target.name},
          {"device", options.device.name},
          {"device_description", nullptr},
          {"device_caveat", text_or_null(kind_of(options.device).caveat)},
          {"seed", selection.seed},
          {"labels", options.labels},
          {"level", name_of(selection.level)},
          {"settings", options.device.settings},
          {"fault", text_or_null(options.device.fault)},
          {"reference", text_or_null(options.device.reference)},
          {"require", options.required.names()},
          {"timeout", options.timeout ? Json(*options.timeout) : Json()},
          {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
          {"selection",
           {{"ops", selection.ops},
            {"filter", text_or_null(selection.filter)},
            {"grid", options.source.grid},
            {"failed_in", text_or_null(options.source.failed_in.string())}}},
          {"shard", {{"number", options.shard.number}, {"count", options.shard.count}}},
          {"plan", {{"cases", cases}, {"digest", to_digest(plan_digest)}}},
          {"target_origin", target.origin},
          {"target_files", target.files},
          {"provenance", describe_provenance(target)}};
}

std::string difference_between(const Json& run, const Json& other) {
  for (const auto& [name, path] :
       {std::pair("opsweep version", "/version"), std::pair("target", "/target"),
        std::pair("target digest", "/provenance/digest"), std::pair("device", "/device"),
        std::pair("--set", "/settings"), std::pair("fault", "/fault"),
        std::pair("reference", "/reference"), std::pair("--require", "/require"),
        std::pair("level", "/level"), std::pair("seed", "/seed"),
        std::pair("number of shards", "/shard/count"), std::pair("number of cases", "/plan/cases"),
        std::pair("selection's digest", "/plan/digest")}) {
    const Json::json_pointer field(path);
    if (const std::string own = to_text(run[field]); own != to_text(other[field])) {
      return fmt::format("its {} is {}, not {}", name, own, to_text(other[field]));
    }
  }
  return "";
}

Target target_of_run(const Json& description) {
  return load_target(description["target_origin"], description["target_files"].get<Settings>());
}

SweepOptions options_of_run(const Json& description) {
  const Json& timeout = description["timeout"];
  return {.selection = {.level = parse_level(text_of(description["level"])),
                        .seed = description["seed"]},
          .device = {description["device"], description["settings"].get<Settings>(),
                     text_of(description["fault"]), text_of(description["reference"])},
          .timeout = timeout.is_null() ? std::nullopt : std::optional(timeout.get<double>()),
          .required = Requirements::parse(description["require"])};
}

}  // namespace opsweep
