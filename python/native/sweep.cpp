#include "conformance/runs/sweep.h"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "bindings.h"
#include "choice.h"
#include "conformance/runs/case_runner.h"
#include "conformance/runs/result_format.h"
#include "conformance/runs/review.h"
#include "conformance/runs/run_format.h"
#include "python_device.h"
#include "reports/progress_bar.h"
#include "reports/reports.h"

namespace opsweep {
namespace {

/// Other threads run while a sweep waits, so the interpreter must be told of each fork.
pid_t fork_interpreter() {
  const py::gil_scoped_acquire lock;
  PyOS_BeforeFork();
  const pid_t process = fork();
  (process == 0 ? PyOS_AfterFork_Child : PyOS_AfterFork_Parent)();
  return process;
}

void raise_pending_signal() {
  const py::gil_scoped_acquire lock;
  if (PyErr_CheckSignals() != 0) {
    throw py::error_already_set();
  }
}

/// Draws on Python's own sys.stderr, which a notebook replaces.
std::function<void(const Progress&)> progress_reporter(bool shown, bool in_place) {
  return [shown, bar = ProgressBar(in_place)](const Progress& progress) mutable {
    raise_pending_signal();
    if (const std::string text = shown ? bar.redraw(progress) : ""; !text.empty()) {
      const py::gil_scoped_acquire lock;
      py::print(text, py::arg("end") = "", py::arg("flush") = true,
                py::arg("file") = py::module_::import("sys").attr("stderr"));
    }
  };
}

}  // namespace

SweepOptions options_from(const CaseChoice& cases, const py::kwargs& given) {
  const auto text = [&](const char* name) { return given[name].cast<std::string>(); };
  DeviceChoice device = to_device_choice(given["device"]);
  device.settings = given["settings"].cast<Settings>();
  device.fault = text("fault");
  device.reference = text("reference");
  device.reconnection = {given["reconnect"].cast<std::optional<double>>(), text("power_cycle")};
  return {.selection = cases.selection,
          .device = device,
          .out = text("out"),
          .jobs = given["jobs"].cast<std::optional<int>>(),
          .timeout = given["timeout"].cast<std::optional<double>>(),
          .required = Requirements::parse(given["require"].cast<std::vector<std::string>>()),
          .labels = given["labels"].cast<Settings>(),
          .on_progress =
              progress_reporter(given["progress"].cast<bool>(), given["in_place"].cast<bool>()),
          .source = cases.source,
          .shard = Shard::parse(text("shard")),
          .resume = given["resume"].cast<bool>(),
          .allow_mixed = given["allow_mixed"].cast<bool>(),
          .expected = Expectations::read(text("baseline"), text("waivers"),
                                         given["cycle_threshold"].cast<std::optional<double>>()),
          .budget = given["budget"].cast<std::optional<double>>(),
          .repeat = given["repeat"].cast<int>(),
          .fork = fork_interpreter};
}

namespace {

/// A sweep that runs here, or that is opened and hands its cases out.
class Sweep {
 public:
  Sweep(const std::string& target, const CaseChoice& cases, const py::kwargs& given)
      : target_(load_target(target)),
        options_(with_defaults(target_, options_from(cases, given))) {}

  std::string description() const { return to_text(describe(describe_run(target_, options_, {}))); }

  std::filesystem::path run() { return present(sweep(target_, options_)); }

  std::filesystem::path open() { return open_.emplace(target_, options_).folder(); }

  size_t remaining() const { return open_.value().progress().total - open_->progress().done; }

  std::optional<std::tuple<size_t, std::string, bool>> next() {
    const std::optional<Task> task = open_.value().next();
    return task ? std::optional(std::tuple(task->number, task->text, task->huge)) : std::nullopt;
  }

  bool is_out_of_time() const { return open_.value().is_out_of_time(); }

  void describe_device(const std::string& text) { open_.value().describe_device(text); }

  void add(const std::map<size_t, std::string>& lines, const std::vector<std::string>& close_errors,
           const Settings& interruptions) {
    for (const auto& [id, message] : interruptions) {
      open_.value().add_interruption({id, message});
    }
    for (const auto& [number, line] : lines) {
      open_.value().add(number, line);
    }
    open_.value().add_close_errors(close_errors);
    options_.on_progress(open_->progress());
  }

  std::filesystem::path finish() { return present(open_.value().finish()); }

  void close() { open_.reset(); }

 private:
  static std::filesystem::path present(const SweepOutcome& outcome) {
    write_reports(outcome.folder);
    return outcome.folder;
  }

  Target target_;
  SweepOptions options_;
  std::optional<OpenRun> open_;
};

/// Runs cases of the sweep that a description speaks of, on one copy of its device.
class Runner {
 public:
  Runner(const std::string& description, const py::object& device_class, const std::string& folder)
      : device_class_(device_class),
        run_(parse_run_description(description, "the sweep's description")),
        target_(run_.load_its_target()) {
    SweepOptions options = run_.options();
    options.device.unlisted = to_device_choice(device_class_).unlisted;
    options.jobs = 1;
    options.fork = fork_interpreter;
    options.on_device = [this](const std::string& text) { descriptions_.push_back(text); };
    options.on_interruption = [this](const std::string& id, const std::string& message) {
      interruptions_[id] = message;
    };
    runner_.emplace(target_, options, folder, raise_pending_signal);
  }

  std::string run(const std::string& task) {
    return result_line(runner_.value().run(case_of_task(target_, task)));
  }
  bool fails(const std::string& line) const {
    return fails_run(standing_alone(parse_result(line).value(), run_.required));
  }
  std::vector<std::string> device_descriptions() const { return descriptions_; }
  Settings interruptions() const { return interruptions_; }
  std::optional<int> max_copies() const { return runner_.value().max_copies(); }
  std::vector<std::string> close() { return runner_.value().close(); }

 private:
  py::object device_class_;
  RunDescription run_;
  Target target_;
  std::vector<std::string> descriptions_;
  /// How each ended, by its case's id.
  Settings interruptions_;
  std::optional<CaseRunner> runner_;
};

void bind_sweep(py::module_& module) {
  const py::call_guard<py::gil_scoped_release> unlocked;
  module.def("check_run", [](const std::filesystem::path& folder) { const StoredRun run(folder); });
  py::class_<Sweep>(module, "Sweep")
      .def(py::init<const std::string&, const CaseChoice&, const py::kwargs&>())
      .def("description", &Sweep::description)
      .def("run", &Sweep::run, unlocked)
      .def("open", &Sweep::open, unlocked)
      .def("remaining", &Sweep::remaining)
      .def("is_out_of_time", &Sweep::is_out_of_time)
      .def("next", &Sweep::next)
      .def("describe_device", &Sweep::describe_device)
      .def("add", &Sweep::add)
      .def("finish", &Sweep::finish, unlocked)
      .def("close", &Sweep::close);
  py::class_<Runner>(module, "Runner")
      .def(py::init<const std::string&, const py::object&, const std::string&>())
      .def("run", &Runner::run, unlocked)
      .def("fails", &Runner::fails)
      .def("device_descriptions", &Runner::device_descriptions)
      .def("interruptions", &Runner::interruptions)
      .def("max_copies", &Runner::max_copies)
      .def("close", &Runner::close, unlocked);
}

const bool registered = bindings().add({{"sweep", bind_sweep}});

}  // namespace
}  // namespace opsweep
