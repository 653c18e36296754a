#include "reference_ops/fixed/bpu/table.h"

namespace opsweep {
namespace {

// Each is one table, scale and shift included. Other Caffe layers are defined by their parts.
const bool registered = fixed_kernels().add({
    {"bpu/caffe.Exp", look_up},
    {"bpu/caffe.Log", look_up},
    {"bpu/caffe.Power", look_up},
});

}  // namespace
}  // namespace opsweep
