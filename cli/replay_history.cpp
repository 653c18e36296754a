#include <nlohmann/json.hpp>

#include "conformance/debugging/culprits.h"
#include "conformance/runs/result_format.h"
#include "conformance/runs/stored_run.h"
#include "conformance/runs/trial/worker_history.h"
#include "replay.h"
#include "reports/table.h"

namespace opsweep {
namespace {

using Ids = std::vector<std::string>;

std::string counted_cases(size_t count) {
  return fmt::format("{} case{}", count, count == 1 ? "" : "s");
}

void print_advice(const std::optional<Ids>& before) {
  fmt::print("  --repeat N shows whether it is flaky.\n");
  if (before && !before->empty()) {
    fmt::print("  --bisect runs the {} that its worker had before it, and finds the culprit.\n",
               counted_cases(before->size()));
  }
}

void print_culprits(const Culprits& found, const Ids& culprits, size_t earlier) {
  if (earlier == 0) {
    fmt::print("It was its worker's first case, so no other is to blame. Try --repeat N.\n");
    return;
  }
  if (!found.is_reproduced) {
    fmt::print("It passes after the {} that its worker had before it too. Try --repeat N.\n",
               counted_cases(earlier));
    return;
  }
  if (found.is_minimal) {
    fmt::print("Bisected {} in {} trials. It fails after the culprit{}\n", counted_cases(earlier),
               found.trials, culprits.size() == 1 ? "" : "s");
    for (const std::string& id : culprits) {
      fmt::print("  {}\n", printable(id));
    }
  } else {
    fmt::print("No few cases are to blame, as with a leak. It fails after {}, from\n  {}\n",
               counted_cases(culprits.size()), printable(culprits.front()));
  }
  print_result(found.result);
}

bool bisect(const Replay& replay, const Ids& before, Json& answer) {
  ResultIndex index(replay.given.text("run"));
  const Culprits found =
      find_culprits(replay.target, replay.options, replay.spec, before.size(), [&](size_t place) {
        const auto entry = index.find(before[place]);
        if (!entry) {
          throw InputError("{} has no result for the case '{}', which ran before this one",
                           replay.given.text("run"), before[place]);
        }
        return case_of_result(replay.target, replay.options.selection, entry->result);
      });
  Ids culprits;
  for (const size_t place : found.places) {
    culprits.push_back(before[place]);
  }
  answer["bisection"] = {{"earlier_cases", before.size()},
                         {"reproduced", found.is_reproduced},
                         {"culprits", culprits},
                         {"minimal", found.is_minimal},
                         {"result", found.is_reproduced ? describe(found.result) : Json()}};
  if (replay.prints_text()) {
    print_culprits(found, culprits, before.size());
  }
  return found.is_reproduced;
}

}  // namespace

bool look_into_history(const Replay& replay, Json& answer) {
  const bool bisects = replay.given.has("--bisect");
  answer["failed_in_run"] = replay.stored.failed();
  if (!replay.stored.failed() || replay.result.failed() || replay.result.is_unanswered()) {
    if (bisects && replay.prints_text()) {
      fmt::print(
          "There is nothing to bisect: that is for a case that failed in the run and passes "
          "alone.\n");
    }
    return false;
  }
  const std::optional<Ids> before = cases_before(replay.given.text("run"), replay.stored.id);
  if (bisects && !before) {
    throw InputError("{} does not record what ran before this case; sweep again to bisect",
                     replay.given.text("run"));
  }
  if (replay.prints_text()) {
    fmt::print("It failed in the run ({}) and passes on replay.\n", name_of(replay.stored.reason));
    const bool is_another_device =
        replay.given.has("--device") || replay.given.has("--set") || replay.given.has("--fault");
    if (!bisects && !is_another_device) {
      print_advice(before);
    }
    std::fflush(stdout);
  }
  return bisects && bisect(replay, before.value(), answer);
}

}  // namespace opsweep
