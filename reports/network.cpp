#include "reports/network.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "networks/inputs/user_options.h"
#include "reports/chart_page.h"
#include "reports/simulation_charts.h"
#include "reports/table.h"

namespace opsweep {

namespace {

std::string count_placements(const std::vector<NodePlan>& nodes) {
  const auto count = [&](Placement placement) {
    return std::ranges::count(nodes, placement, &NodePlan::placement);
  };
  return fmt::format("{} native, {} folded, {} fallback, {} unsupported", count(Placement::native),
                     count(Placement::folded), count(Placement::fallback),
                     count(Placement::refused));
}

std::string count_subgraphs(size_t count) {
  return fmt::format("{} accelerator subgraph{}", count, count == 1 ? "" : "s");
}

/// Its placement, and its row if the vendor has another name for it.
std::string placement_cell(const NodePlan& node) {
  const std::string placement(documented_name(node.placement));
  const std::string& row = node.listed.row;
  return row.empty() || row == OperatorName::of(node.op).type || node.placement == Placement::folded
             ? placement
             : fmt::format("{} ({})", placement, row);
}

std::string cell(const Json& value) { return value.is_null() ? "" : value.get<std::string>(); }

std::string cell(const Json& value, const char* format, double factor = 1) {
  return value.is_null() ? "" : fmt::format(fmt::runtime(format), value.get<double>() * factor);
}

std::string lines(const std::vector<std::string>& notes) {
  std::string text;
  for (const std::string& note : notes) {
    text += printable(note) + '\n';
  }
  return text;
}

/// Each unit's share of the time at work, and waiting for each thing. Empty if the device does not
/// tell.
std::string units_text(const Json& run) {
  Table table{{{"unit", "busy", "for weights", "for inputs", "for a buffer", "for the bus",
                "for SRAM", "idle"}}};
  for (const auto& [name, time] : run["units"].items()) {
    std::vector<std::string>& row = table.rows.emplace_back(1, name);
    const double percent = 100 / run["cycles"].get<double>();
    for (const char* part : sim::TimeSplit::names) {
      row.push_back(cell(time[part], "{:.0f}%", percent));
    }
    row.push_back(cell(time["idle"], "{:.0f}%", percent));
  }
  return table.rows.size() == 1 ? "" : table.plain() + '\n';
}

std::string effort_text(const Json& run) {
  std::string text = fmt::format("{} million MACs", cell(run["macs"], "{:.2f}", 1e-6));
  if (run["sram_bytes"] != 0) {
    text += fmt::format(", {} MB of SRAM traffic", cell(run["sram_bytes"], "{:.2f}", 1e-6));
  }
  if (const Json& parts = run["energy_parts_uj"]; !parts.is_null()) {
    text += fmt::format("; {} uJ: {} in MACs, {} in SRAM, {} in DRAM",
                        cell(run["energy_uj"], "{:.1f}"), cell(parts["macs"], "{:.1f}"),
                        cell(parts["sram"], "{:.1f}"), cell(parts["dram"], "{:.1f}"));
  }
  return text + '\n';
}

std::string quality_line(const NetworkRun& run, const OutputResult& worst) {
  using enum NetworkRun::Quality;
  const std::string subject =
      fmt::format("'{}'{}", worst.name, run.outputs.size() > 1 ? ", the worst," : "");
  if (!worst.cosine) {
    return fmt::format("The output is POOR: {} has no cosine with the float model's.", subject);
  }
  const std::string measure =
      fmt::format("{} has a cosine of {:.6f} with the float model's{}", subject, *worst.cosine,
                  run.caveat.empty() ? "" : " " + run.caveat);
  switch (run.quality()) {
    case poor:
      return fmt::format("The output is POOR: {}, which is below {}.", measure,
                         run.least_cosine.value_or(usual_least_cosine));
    case doubtful:
      return fmt::format("The output is IN DOUBT: {}{}.", measure,
                         run.warnings.empty() ? "" : ", but see below");
    default:
      return fmt::format("The output is good: {}.", measure);
  }
}

std::string agreement_line(const NetworkRun& run) {
  if (!run.mismatches.empty()) {
    return fmt::format("The {} model DIFFERS from its reference, first in tensor '{}'.", run.device,
                       run.mismatches.front());
  }
  if (run.jobs.empty()) {
    return fmt::format("The {} model had no work, so nothing was compared with its reference.",
                       run.device);
  }
  return fmt::format(
      "The {} model is bit-exact with its reference. That checks the hardware, not the accuracy.",
      run.device);
}

/// First whether the output is good, and last whether the hardware model is right.
std::vector<std::string> conclusion_of(const NetworkRun& run) {
  const OutputResult* worst = run.worst_output();
  std::vector<std::string> sentences{worst != nullptr ? quality_line(run, *worst)
                                                      : "Timing only: no values were computed."};
  for (const std::string& warning : run.warnings) {
    sentences.push_back("Warning: " + warning);
  }
  std::vector<std::string> losers;
  for (const CosineLoss& loss : run.losses) {
    losers.push_back(fmt::format("{} ({:.4f})", run.nodes[loss.node].plan.name, loss.fall));
  }
  if (!losers.empty()) {
    sentences.push_back(fmt::format("The cosine falls most at {}.", fmt::join(losers, ", ")));
  }
  if (worst != nullptr && run.quality() == NetworkRun::Quality::poor && !run.found &&
      !run.jobs.empty()) {
    sentences.push_back(
        fmt::format("--find-overrides {} searches for int16 and CPU overrides that reach it.",
                    run.least_cosine.value_or(usual_least_cosine)));
  }
  if (worst != nullptr) {
    sentences.push_back(agreement_line(run));
  }
  return sentences;
}

std::string search_text(const FoundOverrides& found) {
  const auto wide = std::ranges::count(found.overrides, DType::int16, &NodeOverride::outputs);
  const std::string judges =
      found.held_out == 0
          ? "the sample that it calibrated on; --calibration with several samples is safer"
          : fmt::format("the worst of {} calibration samples that it held out", found.held_out);
  std::string text = fmt::format(
      "The search {} {} with {} override{}, {} to int16 and {} to the CPU: {:.6f} on {}.\n",
      found.cosine >= found.goal ? "reaches" : "FALLS SHORT of", found.goal, found.overrides.size(),
      found.overrides.size() == 1 ? "" : "s", wide, std::ssize(found.overrides) - wide,
      found.cosine, judges);
  if (found.overrides.empty()) {
    return text + '\n';
  }
  std::vector<std::string> arguments;
  for (const NodeOverride& wish : found.overrides) {
    arguments.push_back(printable("--node " + shell_word(as_argument(wish))));
  }
  return text + fmt::format("As arguments:\n\n  {}\n\nAs hb_mapper's YAML:\n\n{}\n",
                            fmt::join(arguments, " \\\n  "), as_hb_config(found.overrides));
}

}  // namespace

std::string check_text(std::span<const ModelCheck> checks) {
  const bool several = checks.size() > 1;
  Table table{{{"node", "operator"}}};
  std::string summary;
  for (const ModelCheck& check : checks) {
    table.rows[0].push_back(check.target);
    const std::string prefix = several ? check.target + ": " : "";
    summary += fmt::format("{}{}; {}\n", printable(prefix), count_placements(check.nodes),
                           count_subgraphs(check.subgraphs));
    for (const std::string& note : check.notes) {
      summary += printable(prefix + note) + '\n';
    }
  }
  table.rows[0].emplace_back("why");
  for (size_t i = 0; i < checks[0].nodes.size(); ++i) {
    std::vector<std::string> row{checks[0].nodes[i].name, checks[0].nodes[i].op};
    std::vector<std::string> reasons;
    for (const ModelCheck& check : checks) {
      const NodePlan& node = check.nodes[i];
      row.push_back(placement_cell(node));
      if (!several) {
        reasons.push_back(node.reason);
      } else if (standing(node.placement) > 1) {
        reasons.push_back(fmt::format("[{}] {}", check.target, node.reason));
      }
    }
    row.push_back(fmt::format("{}", fmt::join(reasons, " ")));
    table.rows.push_back(std::move(row));
  }
  return table.plain() + '\n' + summary;
}

std::string simulation_text(const NetworkRun& run) {
  const Json json = describe_run(run);
  Table nodes{{{"node", "operator", "placed", "subgraph", "type", "cycles", "utilisation",
                "DRAM bytes", "bound", "cosine", "why"}}};
  std::vector<NodePlan> plans;
  for (const Json& node : json["nodes"]) {
    const NodePlan& plan = plans.emplace_back(run.nodes[plans.size()].plan);
    const auto count = [&](const char* key) {
      return (plan.subgraph || node["cycles"] != 0) && !node[key].is_null() ? node[key].dump() : "";
    };
    // A network may have more constants than layers.
    if (plan.placement != Placement::folded || !plan.reason.empty()) {
      nodes.rows.push_back({plan.name, plan.op, std::string(documented_name(plan.placement)),
                            count("subgraph"), plan.type, count("cycles"),
                            cell(node["utilisation"], "{:.0f}%", 100), count("dram_bytes"),
                            cell(node["bound"]), cell(node["cosine"], "{:.4f}"), plan.reason});
    }
  }
  for (size_t i = 0; i < run.jobs.size(); ++i) {
    if (const Cycles launch = run.jobs[i].launch_cycles; launch > 0) {
      nodes.rows.push_back({"(launch)", "", "", std::to_string(i), "", std::to_string(launch), "",
                            "", "", "", "the runtime's time before the subgraph starts"});
    }
  }
  std::string text = nodes.plain() + '\n' + units_text(json);
  if (!run.timing_only) {
    Table outputs{{{"output", "cosine", "against the reference"}}};
    for (const Json& output : json["outputs"]) {
      outputs.rows.push_back({cell(output["name"]), cell(output["cosine"], "{:.6f}"),
                              output["matches_reference"] ? "bit-exact" : "DIFFERS"});
    }
    text += outputs.plain() + '\n';
  }
  if (run.found) {
    text += search_text(*run.found);
  }
  text += fmt::format("{}; {}; {} conversions on the host\n", count_placements(plans),
                      count_subgraphs(run.jobs.size()), run.conversions.size());
  text +=
      fmt::format("{} cycles on the {}: {} ms, {} of peak, {} MB of DRAM traffic\n",
                  json["cycles"].dump(), run.device, cell(json["accelerator_ms"], "{:.3f}"),
                  json["utilisation"].is_null() ? "0%" : cell(json["utilisation"], "{:.0f}%", 100),
                  cell(json["dram_bytes"], "{:.2f}", 1e-6));
  text += effort_text(json);
  if (!run.calibration.empty()) {
    text += fmt::format("Calibration: {}.\n", run.calibration);
  }
  return text + lines(run.notes) + '\n' + lines(conclusion_of(run));
}

std::string simulation_page(const NetworkRun& run) {
  Json json = describe_run(run);
  json["timeline"] = describe_timeline(run);
  json["sram_use"] = describe_sram_use(run);
  json["conclusion"] = conclusion_of(run);
  return chart_page("simulation", json);
}

}  // namespace opsweep
