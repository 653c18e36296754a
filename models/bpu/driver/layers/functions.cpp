#include "models/bpu/driver/passes.h"
#include "models/bpu/driver/tables.h"

namespace opsweep::bpu {
namespace {

void admit_function(const Admission& admission) {
  admission.codes();
  admission.feature_maps(1, capacity::loop_levels);
}

Lowering by_table(RealFunction function) {
  return {admit_function, [function = std::move(function)](const NodeView& node, Job& job) {
            const TensorType& type = node.input(0);
            const FunctionTable table = tabulate(
                function, type, static_cast<int32_t>(lowest_of(type.dtype)), node.output().scale());
            const View input = job.input(node, 0);
            look_up(job, table.command, table.knots, input,
                    job.output(node, 0, input.memory_order()));
          }};
}

void sigmoid(mpfr_ptr x) {
  mpfr_neg(x, x, MPFR_RNDN);
  mpfr_exp(x, x, MPFR_RNDN);
  mpfr_add_ui(x, x, 1, MPFR_RNDN);
  mpfr_ui_div(x, 1, x, MPFR_RNDN);
}

const bool registered = lowerings().add({
    {"Sigmoid", by_table(sigmoid)},
    {"Tanh", by_table([](mpfr_ptr x) { mpfr_tanh(x, x, MPFR_RNDN); })},
});

}  // namespace
}  // namespace opsweep::bpu
