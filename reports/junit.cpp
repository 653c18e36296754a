#include <sstream>

#include <pugixml.hpp>

#include "reports/reports.h"
#include "reports/stored_run.h"
#include "reports/table.h"

namespace opsweep {
namespace {

/// XML cannot hold control characters, even escaped.
void set(pugi::xml_node node, const char* attribute, const Json& value) {
  node.append_attribute(attribute) = printable(text_of(value)).c_str();
}

}  // namespace

std::string junit_report(const StoredRun& run) {
  const Json& summary = run.summary;
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  set(suite, "name", text_of(summary["target"]) + " on " + text_of(summary["device"]));
  int64_t tests = 0;
  const auto add_test = [&](const Json& group, const Json& name) {
    ++tests;
    const pugi::xml_node test = suite.append_child("testcase");
    set(test, "classname", group);
    set(test, "name", name);
    return test;
  };
  run.for_each_result([&](const Json& result) {
    pugi::xml_node test = add_test(result["op"], result["id"]);
    if (result["verdict"] == "fail") {
      const pugi::xml_node failure = test.append_child("failure");
      set(failure, "type", result["reason"]);
      set(failure, "message", result["message"].is_null() ? result["reason"] : result["message"]);
    } else if (result["verdict"] == "skipped") {
      set(test.append_child("skipped"), "message", result["reason"]);
    }
  });
  int64_t failures = summary["counts"]["fail"];
  if (summary["failed"] == true && failures == 0) {
    set(add_test("opsweep", "compared something").append_child("failure"), "message",
        "the run compared nothing");
    ++failures;
  }
  suite.append_attribute("tests") = tests;
  suite.append_attribute("failures") = failures;
  suite.append_attribute("skipped") = summary["counts"]["skipped"].get<int64_t>();
  std::ostringstream text;
  document.save(text, " ");
  return text.str();
}

}  // namespace opsweep
