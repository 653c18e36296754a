#include "conformance/debugging/fault_hunt.h"

#include "conformance/runs/case_runner.h"
#include "conformance/runs/result_format.h"
#include "core/faults.h"
#include "core/json.h"

namespace opsweep {
namespace {

/// Whether the case is of the simplest kind that can meet such a fault.
bool suits(const CaseSpec& spec, Reach reach) {
  if (reach == Reach::repetition) {
    return spec.usage.inferences > 1;
  }
  return spec.graph.has_value() == (reach == Reach::graph);
}

/// Those that suit the fault first. Then cheap cases first, and last those of one operator that
/// neither reach the accelerator nor aim at a limit.
std::vector<CaseSpec> in_hunting_order(std::vector<CaseSpec> cases, Reach reach) {
  std::ranges::stable_sort(cases, {}, [&](const CaseSpec& spec) {
    return std::tuple(!suits(spec, reach),
                      !spec.graph && spec.documented != Placement::native && spec.rule.empty(),
                      spec.placement_only ? 0 : spec.cost);
  });
  return cases;
}

/// The first failure from `next` on, whichever worker finds it, and its reason.
std::optional<std::pair<size_t, Reason>> first_failure(const Target& target,
                                                       const SweepOptions& options,
                                                       const std::vector<CaseSpec>& cases,
                                                       size_t next) {
  std::map<size_t, Reason> failures;
  CaseRunner(target, options)
      .run(
          [&]() -> std::optional<Task> {
            if (!failures.empty() || next == cases.size()) {
              return std::nullopt;
            }
            Task task = task_of(cases[next]);
            task.number = next++;
            return task;
          },
          [&](const Task& task, const std::string& line) {
            if (is_failure_line(line)) {
              failures[task.number] = parse_result(line).value().reason;
            }
          });
  return failures.empty() ? std::nullopt
                          : std::optional<std::pair<size_t, Reason>>(*failures.begin());
}

bool can_reach(const Target& target, const FaultNeeds& needs) {
  const auto runs_it = [&](const Row& row) { return row.op == needs.op && row.backend; };
  return (needs.op.empty() || std::ranges::any_of(target.rows, runs_it)) &&
         (!needs.block_weights || !target.blocks.types.empty());
}

}  // namespace

void hunt_faults(const Target& target, const SweepOptions& options,
                 const std::function<void(const FaultFinding&)>& report) {
  SweepOptions faulty = with_defaults(target, options);
  std::vector<FaultFinding> faults;
  for (const auto& [name, entry] : fault_catalogue().entries()) {
    const bool wanted = options.device.fault.empty() ? can_reach(target, entry.fault->needs)
                                                     : options.device.fault == name;
    if (entry.model == faulty.device.name && wanted) {
      faults.push_back({name, entry.fault->description});
    }
  }
  if (faults.empty()) {
    const ActiveFault checked(faulty.device.name, options.device.fault);
    throw InputError("target {} runs on '{}', which has no planted faults", target.name,
                     faulty.device.name);
  }
  const std::vector<CaseSpec> planned = options.source.plan(target, options.selection).cases;
  SweepOptions sound = faulty;
  sound.device.fault.clear();
  for (FaultFinding& fault : faults) {
    faulty.device.fault = fault.name;
    const std::vector<CaseSpec> cases =
        in_hunting_order(planned, fault_catalogue().find(fault.name)->fault->needs.reach);
    for (size_t next = 0; fault.caught_by.empty();) {
      const auto failure = first_failure(target, faulty, cases, next);
      if (!failure) {
        break;
      }
      if (const CaseSpec& spec = cases[failure->first];
          !CaseRunner(target, sound).run(spec).failed()) {
        fault.caught_by = spec.id;
        fault.reason = failure->second;
      }
      next = failure->first + 1;
    }
    report(fault);
  }
}

}  // namespace opsweep
