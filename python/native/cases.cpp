#include <nlohmann/json.hpp>

#include "bindings.h"
#include "choice.h"
#include "conformance/cases/native_evaluation.h"
#include "conformance/cases/plan.h"
#include "conformance/cases/usage/inferences.h"
#include "conformance/runs/case_runner.h"
#include "conformance/runs/result_format.h"
#include "networks/cutting/model_files.h"
#include "reference_ops/fixed/kernel.h"

namespace opsweep {
namespace {

/// A plan together with the target that it refers to.
class PlannedCases {
 public:
  PlannedCases(const std::string& target, const CaseChoice& choice)
      : target_(load_target(target)),
        seed_(choice.selection.seed),
        plan_(choice.source.plan(target_, choice.selection)) {}

  size_t size() const { return plan_.cases.size(); }
  std::string describe(size_t index) const {
    return to_text(opsweep::describe(label_of(target_, plan_.cases.at(index))));
  }
  Case build(size_t index, size_t inference) const {
    const CaseSpec& spec = plan_.cases.at(index);
    const Case first = build_case(target_, spec, seed_);
    return inference == 0 ? first : inferences_of(target_, spec, seed_, first).at(inference);
  }
  std::string task(size_t index) const { return task_of(plan_.cases.at(index)).text; }

  double cost(size_t index) const { return plan_.cases.at(index).cost; }

  bool placement_only(size_t index) const { return plan_.cases.at(index).placement_only; }

  std::vector<py::array> expected(size_t index, size_t inference) const {
    const Case test = build(index, inference);
    const bool native = plan_.cases[index].documented == Placement::native;
    std::vector<py::array> arrays;
    for (const Tensor& output : test.is_graph()
                                    ? evaluate_as_documented(test, target_.arithmetic)
                                    : evaluate_fixed(test.graph, test.inputs,
                                                     native ? target_.arithmetic : Arithmetic())) {
      arrays.push_back(to_array(output));
    }
    return arrays;
  }

 private:
  Target target_;
  uint64_t seed_;
  Plan plan_;
};

py::dict inputs_of(const Case& test) {
  py::dict inputs;
  for (size_t i = 0; i < test.inputs.size(); ++i) {
    inputs[py::str(test.graph.inputs[i])] = to_array(test.inputs[i]);
  }
  return inputs;
}

std::optional<std::string> mismatch_in(const Case& test, const py::list& outputs) {
  std::vector<Tensor> actual;
  for (const py::handle output : outputs) {
    actual.push_back(to_tensor(output));
  }
  const std::optional<Mismatch> mismatch = compare_within(envelopes_of(test), actual).mismatch;
  return mismatch ? std::optional(mismatch->message) : std::nullopt;
}

CaseChoice choose_cases(std::vector<std::string> ops, std::string filter,
                        const std::optional<std::string>& level, std::optional<uint64_t> seed,
                        Grid grid, const std::string& failed_in, const ModelSource& given) {
  const std::optional<ModelSource> model = pinned_if_given(given);
  const CaseSource source{std::move(grid), failed_in};
  const Selection usual = source.default_selection();
  return {{std::move(ops), std::move(filter), level ? parse_level(*level) : usual.level,
           seed.value_or(usual.seed), model ? model : usual.model},
          source};
}

void bind_cases(py::module_& module) {
  using Texts = std::vector<std::string>;
  py::class_<ModelSource>(module, "ModelSource")
      .def(py::init<std::string, Texts, Texts, Texts, std::string, Texts, std::string>());
  py::class_<CaseChoice>(module, "Selection").def(py::init(&choose_cases));
  py::class_<Case>(module, "BuiltCase")
      .def("model", [](const Case& test) { return py::bytes(test.model()); })
      .def("mismatch", mismatch_in)
      .def("inputs", inputs_of)
      .def_readonly("options", &Case::options);
  py::class_<PlannedCases>(module, "Plan")
      .def(py::init<const std::string&, const CaseChoice&>())
      .def("__len__", &PlannedCases::size)
      .def("describe", &PlannedCases::describe)
      .def("placement_only", &PlannedCases::placement_only)
      .def("task", &PlannedCases::task)
      .def("cost", &PlannedCases::cost)
      .def("build", &PlannedCases::build)
      .def("expected", &PlannedCases::expected);
}

const bool registered = bindings().add({{"cases", bind_cases}});

}  // namespace
}  // namespace opsweep
