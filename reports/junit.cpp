#include <sstream>

#include <fmt/format.h>
#include <pugixml.hpp>

#include "conformance/runs/excerpt.h"
#include "reports/table.h"
#include "reports/writers.h"

namespace opsweep {
namespace {

/// XML cannot hold control characters, even escaped.
void set(pugi::xml_node node, const char* attribute, const std::string& value) {
  node.append_attribute(attribute) = printable(value).c_str();
}

std::string printable_lines(const std::string& text) {
  std::istringstream lines(text);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    kept += printable(line) + '\n';
  }
  return kept;
}

/// The case's own message, after what the baseline or a waiver has to do with it.
std::string explain(const Review& review, const Result& result, Standing standing) {
  std::string reason(name_of(result.reason));
  std::string message = result.message.empty() ? reason : result.message;
  switch (standing) {
    case Standing::worsened:
    case Standing::newly_skipped:
    case Standing::new_fallback:
    case Standing::cycle_regression:
      return fmt::format("{}; in the baseline, {}\n{}", result.text(),
                         text_of_state(review.change_of(result.id)->before), result.message);
    case Standing::waiver_expired:
    case Standing::waiver_exceeded:
      return fmt::format("not waived, as {}: {}", review.waiver_of(result)->remark(), message);
    case Standing::required:
      return "skipped under --require all: " + message;
    case Standing::known:
      return "fails in the baseline too: " + message;
    case Standing::waived:
      return fmt::format("waived ({}): {}", review.waiver_of(result)->reason, message);
    case Standing::clear:
      return reason;
    default:
      return message;
  }
}

/// A test fails here exactly if it fails the run, so a known or waived failure shows as skipped.
void add_outcome(pugi::xml_node test, const Review& review, const Result& result) {
  const Standing standing = review.standing_of(result);
  const std::string message = explain(review, result, standing);
  if (fails_run(standing)) {
    const pugi::xml_node failure = test.append_child("failure");
    const bool is_plain = standing == Standing::fresh || standing == Standing::changed;
    set(failure, "type", std::string(is_plain ? name_of(result.reason) : review.name_of(standing)));
    set(failure, "message", first_line(message));
    failure.text() =
        printable_lines(message + "\n" + replay_command(review.run, result.id)).c_str();
  } else if (result.failed() || result.verdict == Verdict::skipped) {
    set(test.append_child("skipped"), "message", message);
  }
}

void add_properties(pugi::xml_node suite, const Findings& findings) {
  pugi::xml_node properties = suite.append_child("properties");
  const auto add = [&](const std::string& name, const std::string& value) {
    const pugi::xml_node property = properties.append_child("property");
    set(property, "name", name);
    set(property, "value", value);
  };
  const Tally& tally = findings.review.tally();
  add("headline", findings.summary.headline);
  add("skipped_by_device", std::to_string(tally.skipped_by_device));
  add("weak", std::to_string(tally.weak));
  if (const ToleranceTables tolerance = findings.summary.tolerance_in_force(); !tolerance.empty()) {
    add("tolerance", spell(tolerance));
    add("tolerated", std::to_string(findings.summary.tolerated));
  }
  add("everyday_planned", std::to_string(tally.everyday));
  add("everyday_compared", std::to_string(tally.everyday_compared));
}

}  // namespace

void write_junit(std::ostream& file, const Findings& findings) {
  const Review& review = findings.review;
  const Summary& summary = findings.summary;
  const std::vector<RunFailure> run_failures = review.run_failures();
  const int64_t failing_skips =
      review.count(Standing::newly_skipped) + review.count(Standing::required);
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  set(suite, "name", summary.subject());
  suite.append_attribute("tests") = review.tally().cases + std::ssize(run_failures);
  suite.append_attribute("failures") = review.failing_cases() + std::ssize(run_failures);
  suite.append_attribute("skipped") = summary.counts[Verdict::skipped] - failing_skips +
                                      review.count(Standing::known) +
                                      review.count(Standing::waived);
  add_properties(suite, findings);
  std::ostringstream saved;
  document.save(saved, "", pugi::format_raw | pugi::format_no_empty_element_tags);
  const std::string frame = saved.str();
  const size_t inside = frame.rfind("</testsuite>");

  // Each test is printed and dropped, so that memory does not grow with their number.
  const auto print_test = [&](const std::string& group, const std::string& name, auto fill) {
    const pugi::xml_node test = suite.append_child("testcase");
    set(test, "classname", group);
    set(test, "name", name);
    fill(test);
    test.print(file, " ");
    suite.remove_child(test);
  };
  file << frame.substr(0, inside) << '\n';
  review.run.for_each_result([&](const Result& result) {
    print_test(result.op, result.id,
               [&](pugi::xml_node test) { add_outcome(test, review, result); });
  });
  for (const RunFailure& failure : run_failures) {
    print_test("opsweep", failure.demand, [&](pugi::xml_node test) {
      set(test.append_child("failure"), "message", failure.message);
    });
  }
  file << frame.substr(inside) << '\n';
}

}  // namespace opsweep
