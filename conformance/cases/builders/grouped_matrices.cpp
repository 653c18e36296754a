#include "conformance/cases/builders/attributes.h"
#include "conformance/cases/builders/fills.h"
#include "conformance/cases/builders/parameters.h"

namespace opsweep {
namespace {

Knobs grouped_matmul_knobs(const Operator& op) {
  return attribute_knobs(op) +
         Knobs{Knob::extent("m", 3, {1, 9, 33}),      Knob::extent("k", 8, {1, 17, 130}),
               Knob::extent("n", 5, {1, 16, 33}),     Knob::extent("groups", 4, {1, 9}),
               Knob::extent("selections", 2, {1, 5}), Knob::flag("bias", true),
               Knob::flag("constant_weights", true),  index_type_knob()};
}

void build_grouped_matmul(Draft& draft) {
  const int64_t m = draft.number("m");
  const int64_t k = draft.number("k");
  const int64_t n = draft.number("n");
  const int64_t groups = draft.number("groups");
  const Shape weights = draft.flag("transB") ? Shape{groups, n, k} : Shape{groups, k, n};
  const Fill indices = elementwise_fill([groups](int64_t i, Random& random) {
    return i == 0 ? groups - 1 : random.integer(0, groups - 1);
  });
  draft.subject(
      {draft.input({m, k}),
       draft.flag("constant_weights") ? draft.constant(weights) : draft.input(weights),
       draft.generated({read_index_type(draft), {m, draft.number("selections")}}, false, indices),
       draft.flag("bias") ? draft.constant({groups, n}) : ""},
      read_attributes(draft));
}

const bool registered =
    builders().add({{"grouped_matmul", {grouped_matmul_knobs, build_grouped_matmul}}});

}  // namespace
}  // namespace opsweep
