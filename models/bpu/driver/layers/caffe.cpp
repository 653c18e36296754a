#include <algorithm>

#include "core/ops/caffe/elementwise.h"
#include "core/ops/composite.h"
#include "models/bpu/driver/lowering.h"
#include "models/bpu/driver/tables.h"

// The driver's Caffe front end. Most layers run as the standard operators that they stand for.

namespace opsweep::bpu {
namespace {

/// The node's parts, followed by those of its readers, which some limits depend on.
Graph parts_before_readers(const NodeView& node) {
  Graph graph = parts_of(node);
  const Graph& whole = node.graph();
  std::erase_if(graph.outputs, [&](auto& name) { return !whole.is_output(name); });
  for (const Node* reader : whole.consumers(node.node().outputs[0])) {
    for (const auto* names : {&reader->inputs, &reader->outputs}) {
      for (const std::string& name : *names) {
        if (!name.empty()) {
          graph.values.emplace(name, whole.value(name));
        }
      }
    }
    graph.nodes.push_back(*reader);
  }
  return graph;
}

void admit_parts(const Admission& admission) {
  Graph graph = parts_before_readers(admission.node());
  const size_t own = graph.nodes.size() -
                     admission.node().graph().consumers(admission.node().node().outputs[0]).size();
  graph = expand_composites(std::move(graph), [](auto&) { return true; });
  for (const Node& part : std::span(graph.nodes).first(own)) {
    const Lowering* lowering = lowerings().find(part.op);
    admission.require(lowering != nullptr, "a unit for " + part.op);
    const NodeView view(graph, part);
    lowering->admit(admission.about(view));
  }
}

void admit_caffe_any_rank(const Admission& admission) {
  admission.codes();
  admission.feature_maps(1, capacity::loop_levels);
}

void admit_int8_planes(const Admission& admission) {
  admission.codes({DType::int8}, {DType::int8});
  admission.feature_maps();
}

/// It is compiled like a convolution whose kernel covers the input.
void admit_inner_product(const Admission& admission) {
  const NodeView& node = admission.node();
  const bool is_last =
      std::ranges::none_of(node.graph().consumers(node.node().outputs[0]), [&](const Node* reader) {
        return NodeView(node.graph(), *reader).output().quantisation.has_value();
      });
  admission.input_codes();
  Admission::require_codes(node.output(), is_last ? TypeSet{DType::int8, DType::int16, DType::int32}
                                                  : TypeSet{DType::int8, DType::int16});
  admission.require(node.axis() == 1, "a product over all but the batch");
  const int64_t terms = element_count(node.shape(0), 1, node.rank(0));
  const Shape kernel = node.rank(0) == 4 ? node.shape(0) : Shape{node.shape(0)[0], terms, 1, 1};
  admission.at_most("batch", kernel[0], capacity::batch);
  admission.at_most("input channels", kernel[1], capacity::channels);
  admission.at_most("kernel size", std::max(kernel[2], kernel[3]), (1 << 5) - 1);
  admission.at_most("kernel volume", terms, (1 << 15) - 1);
  admission.at_most("output channels", node.integer("num_output"),
                    is_last ? capacity::dimension : capacity::channels);
}

void admit_batch_norm(const Admission& admission) {
  admission.require(admission.node().integer("use_global_stats") != 0, "stored statistics");
  admit_parts(admission);
}

void admit_eltwise(const Admission& admission) {
  const std::string operation = caffe::eltwise_operation(admission.node());
  admission.require(operation == "Add" || operation == "Sub" || operation == "Mul",
                    "a plain sum, difference or product");
  admission.at_most("input count", std::ssize(admission.node().node().inputs), 2);
  admit_parts(admission);
}

void admit_arg_max(const Admission& admission) {
  const NodeView& node = admission.node();
  admission.require(
      node.has("axis") && node.integer("top_k") == 1 && node.integer("out_max_val") == 0,
      "one index along a named axis");
  admission.at_most("channels", node.shape(0)[node.axis()], 1 << 6);
  admit_parts(admission);
}

void admit_permute(const Admission& admission) {
  const std::vector<int64_t>& order = admission.node().integers("order");
  admission.codes({DType::int8}, {DType::int8});
  admission.require(order.empty() || order[0] == 0, "a batch that stays outermost");
  admit_parts(admission);
}

void admit_pass_through(const Admission& admission) {
  admit_int8_planes(admission);
  for (const char* side : {"block_height", "block_width"}) {
    admission.within("block size", admission.node().integer(side), 2, 2);
  }
}

void admit_upsample(const Admission& admission) {
  const NodeView& node = admission.node();
  admit_int8_planes(admission);
  admission.require(!node.has_input(1), "an upsampling without a mask");
  admission.require(node.output().shape != node.shape(0), "an output larger than the input");
}

void admit_caffe_split(const Admission& admission) {
  admission.codes();
  admission.feature_maps(0, capacity::any_rank);
}

void admit_caffe_lstm(const Admission& admission) {
  admission.codes({DType::int8}, {DType::int8});
  const NodeView& node = admission.node();
  admission.at_most("batch", node.shape(0)[1], 1);
  admission.at_most("steps", node.shape(0)[0], capacity::batch);
  admission.at_most("input size", element_count(node.shape(0), 2, node.rank(0)),
                    capacity::dimension);
  admission.at_most("hidden size", node.integer("num_output"), capacity::dimension);
}

/// Caffe computes these functions step by step in float32.
void round_to_float(mpfr_ptr x) { mpfr_set_flt(x, mpfr_get_flt(x, MPFR_RNDN), MPFR_RNDN); }

/// A function of scale × x + shift, and of a 192-bit copy of one setting.
FunctionOf of_argument(const char* setting, void (*function)(mpfr_ptr x, mpfr_ptr setting)) {
  return [=](const NodeView& node) -> RealFunction {
    return [function, value = node.real(setting), scale = node.real("scale"),
            shift = node.real("shift")](mpfr_ptr x) {
      mpfr_mul_d(x, x, scale, MPFR_RNDN);
      round_to_float(x);
      mpfr_add_d(x, x, shift, MPFR_RNDN);
      round_to_float(x);
      MPFR_DECL_INIT(copy, 192);
      mpfr_set_d(copy, value, MPFR_RNDN);
      function(x, copy);
    };
  };
}

void exponential(mpfr_ptr x, mpfr_ptr base) {
  if (mpfr_sgn(base) < 0) {
    mpfr_exp(x, x, MPFR_RNDN);
  } else {
    mpfr_pow(x, base, x, MPFR_RNDN);
  }
}

void logarithm(mpfr_ptr x, mpfr_ptr base) {
  mpfr_log(x, x, MPFR_RNDN);
  if (mpfr_sgn(base) > 0) {
    mpfr_log(base, base, MPFR_RNDN);
    round_to_float(x);
    round_to_float(base);
    mpfr_div(x, x, base, MPFR_RNDN);
  }
}

const bool registered =
    lowerings().add({
        {"caffe.AbsVal", {admit_parts}},         {"caffe.ArgMax", {admit_arg_max}},
        {"caffe.BatchNorm", {admit_batch_norm}}, {"caffe.Bias", {admit_parts}},
        {"caffe.Concat", {admit_parts}},         {"caffe.Convolution", {admit_parts}},
        {"caffe.Deconvolution", {admit_parts}},  {"caffe.ELU", {admit_parts}},
        {"caffe.Eltwise", {admit_eltwise}},      {"caffe.InnerProduct", {admit_inner_product}},
        {"caffe.LSTM", {admit_caffe_lstm}},      {"caffe.MatMul", {admit_parts}},
        {"caffe.PReLU", {admit_parts}},          {"caffe.PassThrough", {admit_pass_through}},
        {"caffe.Permute", {admit_permute}},      {"caffe.Pooling", {admit_parts}},
        {"caffe.ReLU", {admit_caffe_any_rank}},  {"caffe.Reshape", {admit_parts}},
        {"caffe.Scale", {admit_parts}},          {"caffe.Sigmoid", {admit_parts}},
        {"caffe.Slice", {admit_parts}},          {"caffe.Softmax", {admit_parts}},
        {"caffe.Split", {admit_caffe_split}},    {"caffe.TanH", {admit_parts}},
        {"caffe.Upsample", {admit_upsample}},
    }) &&
    add_table_layers({
        {"caffe.Exp", of_argument("base", exponential)},
        {"caffe.Log", of_argument("base", logarithm)},
        {"caffe.Power",
         of_argument("power",
                     [](mpfr_ptr x, mpfr_ptr power) { mpfr_pow(x, x, power, MPFR_RNDN); })},
    });

}  // namespace
}  // namespace opsweep::bpu
