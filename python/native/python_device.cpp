#include "python_device.h"

#include <algorithm>

#include "devices/protocol/endpoint.h"
#include "devices/python_devices.h"

namespace opsweep {
namespace {

/// Runs Python code, and turns its exceptions into ours. The traceback goes to standard error,
/// which is kept with a failing case.
template <class Action>
auto call_python(Action action) {
  const py::gil_scoped_acquire lock;
  try {
    return action();
  } catch (const py::error_already_set& error) {
    if (error.matches(py::module_::import("opsweep._native").attr("InputError"))) {
      throw InputError("{}", std::string(py::str(error.value())));
    }
    py::module_::import("traceback")
        .attr("print_exception")(error.type(), error.value(),
                                 error.trace() ? error.trace() : py::none());
    throw Error("{}: {}", std::string(py::str(error.type().attr("__name__"))),
                std::string(py::str(error.value())));
  }
}

/// The device gets copies, so whatever it does to them leaves the expected values alone.
bool was_written(const py::array& given, const Tensor& original) {
  const auto bytes_of = [](const py::array& array) {
    return std::string_view(static_cast<const char*>(array.data()), array.nbytes());
  };
  return bytes_of(given) != original.chars() && bytes_of(given) != bytes_of(to_array(original));
}

/// The native half of opsweep._serve.Session.
class PythonEndpoint : public Endpoint {
 public:
  /// `device` is a class or "MODULE:CLASS", and outlives this.
  explicit PythonEndpoint(const py::handle& device) : device_(device) {}
  PythonEndpoint(const PythonEndpoint&) = delete;
  PythonEndpoint& operator=(const PythonEndpoint&) = delete;

  ~PythonEndpoint() override {
    try {
      close_session();
    } catch (const std::exception& error) {
      std::fprintf(stderr, "the device failed to close: %s\n", error.what());
    }
  }

  Identity open(const Greeting& greeting) override {
    return call_python([&] {
      session_ = py::module_::import("opsweep._serve").attr("Session")(device_, greeting.settings);
      const py::object device = session_.attr("device");
      return Identity{device.attr("description").cast<std::string>(),
                      device.attr("arithmetic").cast<std::optional<std::string>>().value_or(""),
                      device.attr("max_copies").cast<std::optional<int>>(),
                      device.attr("model_format").cast<std::string>(),
                      device.attr("domains").cast<std::vector<std::string>>(),
                      device.attr("takes").cast<std::vector<std::string>>(),
                      device.attr("computes_values").cast<bool>()};
    });
  }

  Outcome run(const SentCase& test) override {
    return call_python([&] {
      py::dict inputs;
      std::vector<py::array> arrays;
      for (const auto& [name, tensor] : test.inputs) {
        inputs[py::str(name)] = arrays.emplace_back(to_array(tensor));
      }
      const py::object answer = session_.attr("run")(
          test.id, test.op, test.placement_only, py::bytes(test.model), inputs, test.options,
          test.nodes, test.constants, test.inference, test.inferences);
      if (answer.is_none()) {
        return Outcome::skip("the device's can_run() declined the case");
      }
      Outcome outcome = to_outcome(answer);
      for (size_t i = 0; i < arrays.size(); ++i) {
        const auto& [name, original] = test.inputs[i];
        if (was_written(arrays[i], original) &&
            std::ranges::count(outcome.written_inputs, name) == 0) {
          outcome.written_inputs.push_back(name);
        }
      }
      return outcome;
    });
  }

  void reset() override {
    call_python([&] { session_.attr("device").attr("reset")(); });
  }

  void close() override { close_session(); }

 private:
  void close_session() {
    call_python([&] {
      if (const py::object session = std::move(session_)) {
        session.attr("close")();
      }
    });
  }

  static Outcome to_outcome(const py::object& answer) {
    Outcome outcome{.placed = parse_placement(std::string(py::str(answer.attr("placed")))),
                    .cycles = answer.attr("cycles").cast<std::optional<Cycles>>(),
                    .message = py::str(answer.attr("message"))};
    for (const auto& [node, placed] : py::dict(answer.attr("node_placements"))) {
      outcome.node_placements[py::str(node)] =
          parse_placement(std::string(py::str(placed))).value();
    }
    for (const py::handle name : answer.attr("written_inputs")) {
      outcome.written_inputs.push_back(py::str(name));
    }
    for (const py::handle output : answer.attr("outputs")) {
      outcome.outputs.push_back(to_tensor(output));
    }
    return outcome;
  }

  py::handle device_;
  py::object session_;
};

/// Returns the program's exit status.
int serve_class(const py::str& name, int requests, int replies) {
  PythonEndpoint endpoint(name);
  serve(endpoint, fdopen(requests, "r"), fdopen(replies, "w"));
  try {
    endpoint.close();
  } catch (const Error& error) {
    fmt::print(stderr, "the device failed to close: {}\n", error.what());
    return 1;
  }
  return 0;
}

void bind_python_device(py::module_& module) {
  set_default_python(py::str(py::module_::import("sys").attr("executable")));
  module.def("serve", serve_class);
}

const bool registered = bindings().add({{"python_device", bind_python_device}});

}  // namespace

DeviceChoice to_device_choice(const py::handle& device) {
  if (device.is_none() || py::isinstance<py::str>(device)) {
    return {device.is_none() ? "" : device.cast<std::string>()};
  }
  // The caller holds the class for as long as the sweep runs, so a borrowed handle will do.
  const DeviceKind kind{.open = [device](const DeviceChoice& choice, const Target& target) {
    return outside_device(std::make_unique<PythonEndpoint>(device), choice.settings, target);
  }};
  return {.name = py::str(py::module_::import("opsweep._serve").attr("name_of")(device)),
          .unlisted = std::make_shared<const DeviceKind>(kind)};
}

}  // namespace opsweep
