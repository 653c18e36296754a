#include "core/ops/reshaping.h"
#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {
namespace {

const sim::Fault lone_input("bpu", "concat_needs_two_inputs",
                            "A Concat of one input emits no command.");

void admit_reshape(const Admission& admission) {
  admission.codes();
  admission.feature_maps(1, capacity::loop_levels);
}

void lower_reshape(const NodeView& node, Job& job) {
  const View input = job.input(node, 0);
  const View output = job.output(node, 0, sim::row_major(node.output().shape.size()));
  copy(job, input,
       View::dense(output.address, output.width, input.shape, sim::row_major(input.rank())),
       encode_rescale(node.input(0), node.output()));
}

void admit_transpose(const Admission& admission) {
  admission.codes();
  admission.feature_maps(0, capacity::any_rank);
}

void lower_transpose(const NodeView& node, Job& job) {
  const std::vector<int64_t> perm = permutation_of(node);
  const View input = job.input(node, 0).permuted({perm.begin(), perm.end()});
  copy(job, input, job.output(node), encode_rescale(node.input(0), node.output()));
}

void admit_concat(const Admission& admission) {
  admission.codes();
  admission.feature_maps(admission.config().admits_more ? 3 : 4, 4);
  admission.require(admission.node().axis() != 0, "an axis inside the batch");
}

void lower_concat(const NodeView& node, Job& job) {
  const View output = job.output(node);
  size_t inputs = node.input_count();
  job.config().fault.corrupt(lone_input, inputs, inputs == 1 ? 0 : inputs);
  int64_t offset = 0;
  for (size_t i = 0; i < inputs; ++i) {
    const int64_t length = node.shape(i)[node.axis()];
    if (!job.has_delivered(node, i)) {
      copy(job, job.input(node, i), output.sliced(node.axis(), offset, length),
           encode_rescale(node.input(i), node.output()));
    }
    offset += length;
  }
}

void admit_split(const Admission& admission) {
  const NodeView& node = admission.node();
  admission.codes();
  admission.feature_maps(1, capacity::any_rank);
  admission.require(node.axis() != 0, "an axis inside the batch");
  if (admission.config().admits_more) {
    return;
  }
  const int64_t length = node.shape(0)[node.axis()];
  admission.require(length % std::ssize(node.node().outputs) == 0,
                    "a part count that divides the axis");
  for (size_t i = 0; i < node.output_count(); ++i) {
    admission.require(length % node.output(i).shape[node.axis()] == 0,
                      "parts that divide the axis");
  }
}

void lower_split(const NodeView& node, Job& job) {
  const View input = job.input(node, 0);
  int64_t offset = 0;
  for (size_t i = 0; i < node.output_count(); ++i) {
    const int64_t length = node.output(i).shape[node.axis()];
    copy(job, input.sliced(node.axis(), offset, length), job.output(node, i),
         encode_rescale(node.input(0), node.output(i)));
    offset += length;
  }
}

const bool registered = lowerings().add({
    {"Concat", {admit_concat, lower_concat}},
    {"Flatten", {admit_reshape, lower_reshape}},
    {"Reshape", {admit_reshape, lower_reshape}},
    {"Squeeze", {admit_reshape, lower_reshape}},
    {"Unsqueeze", {admit_reshape, lower_reshape}},
    {"Split", {admit_split, lower_split}},
    {"Transpose", {admit_transpose, lower_transpose}},
});

}  // namespace
}  // namespace opsweep::bpu
