#include <sstream>

#include <pugixml.hpp>

#include "conformance/run/summary.h"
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

/// A test fails here exactly if it fails the run, so a known or waived failure shows as skipped.
void add_outcome(pugi::xml_node test, const Review& review, const Json& result) {
  const std::string reason = text_of(result["reason"]);
  const std::string message = result["message"].is_null() ? reason : text_of(result["message"]);
  if (result["verdict"] == "skipped") {
    set(test.append_child("skipped"), "message", reason);
  } else if (result["verdict"] != "fail") {
    if (const Change* news = review.news_of(result["id"])) {
      const pugi::xml_node failure = test.append_child("failure");
      set(failure, "type",
          news->kind == Change::new_fallback ? "new_fallback" : "cycle_regression");
      set(failure, "message", news->after.text() + "; in the baseline, " + news->before.text());
    }
  } else if (const Waiver* waiver = waiver_for(review.waivers, result)) {
    set(test.append_child("skipped"), "message", "waived (" + waiver->reason + "): " + message);
  } else if (review.standing_of(result) == Standing::known) {
    set(test.append_child("skipped"), "message", "fails in the baseline too: " + message);
  } else {
    const pugi::xml_node failure = test.append_child("failure");
    set(failure, "type", reason);
    set(failure, "message", first_line(message));
    failure.text() = printable_lines(message + "\n" + review.replay_command(result["id"])).c_str();
  }
}

}  // namespace

void write_junit(std::ostream& file, const Review& review) {
  const Json& summary = review.run.summary;
  const int64_t empty = compared_nothing(summary) ? 1 : 0;
  int64_t tests = empty;
  for (const Json& count : summary["counts"]) {
    tests += count.get<int64_t>();
  }
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  set(suite, "name", text_of(summary["target"]) + " on " + text_of(summary["device"]));
  suite.append_attribute("tests") = tests;
  suite.append_attribute("failures") = review.failures(Standing::fresh) +
                                       review.failures(Standing::changed) +
                                       review.other_regressions() + empty;
  suite.append_attribute("skipped") = summary["counts"]["skipped"].get<int64_t>() +
                                      review.failures(Standing::known) +
                                      review.failures(Standing::waived);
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
  review.run.for_each_result([&](const Json& result) {
    print_test(result["op"], result["id"],
               [&](pugi::xml_node test) { add_outcome(test, review, result); });
  });
  if (empty > 0) {
    print_test("opsweep", "compared something", [](pugi::xml_node test) {
      set(test.append_child("failure"), "message", "the run compared nothing");
    });
  }
  file << frame.substr(inside) << '\n';
}

}  // namespace opsweep
