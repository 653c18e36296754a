#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/passes.h"
#include "models/bpu/driver/tables.h"

namespace opsweep::bpu {
namespace {

const sim::Fault truncated_knots("bpu", "table_truncates_below_zero",
                                 "Negative entries of an 8-bit table are rounded towards zero.");

void admit_function(const Admission& admission) {
  const NodeView& node = admission.node();
  Admission::require_codes(node.input(0));
  Admission::require_codes(node.output());
  admission.feature_maps(1, capacity::loop_levels);
  for (size_t i = 1; i < node.input_count(); ++i) {
    admission.require(node.is_constant(i) && node.input(i).elements() == 1,
                      "a second input that is one constant, to build into the table");
  }
}

void truncate_knots(const NodeView& node, FunctionTable& table) {
  if (table.command.segment_bits == 0) {
    const FunctionTable fine = tabulate((*table_functions().find(node.node().op))(node),
                                        node.input(0), INT8_MIN, node.output().scale() / 256);
    std::ranges::transform(
        table.knots, fine.knots, table.knots.begin(),
        [](int32_t knot, int32_t finer) { return knot < 0 ? finer / 256 : knot; });
  }
}

void lower_function(const NodeView& node, Job& job) {
  FunctionTable table = table_of(node).value();
  job.config().fault.inject(truncated_knots, [&] { truncate_knots(node, table); });
  const View input = job.input(node, 0).with_rank(node.output().shape.size());
  look_up(job, table.command, table.knots, input, job.output(node, 0, input.memory_order()));
}

FunctionOf library(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) {
  return always([function](mpfr_ptr x) { function(x, x, MPFR_RNDN); });
}

/// gain × x above zero, and gain × alpha × (e^x − 1) below.
RealFunction exponential_linear(double alpha, double gain) {
  return [=](mpfr_ptr x) {
    if (mpfr_sgn(x) < 0) {
      mpfr_expm1(x, x, MPFR_RNDN);
      mpfr_mul_d(x, x, alpha, MPFR_RNDN);
    }
    mpfr_mul_d(x, x, gain, MPFR_RNDN);
  };
}

RealFunction leaky_relu(const NodeView& node) {
  return [alpha = node.real("alpha")](mpfr_ptr x) {
    mpfr_mul_d(x, x, mpfr_sgn(x) < 0 ? alpha : 1, MPFR_RNDN);
  };
}

RealFunction hard_sigmoid(const NodeView& node) {
  return [alpha = node.real("alpha"), beta = node.real("beta")](mpfr_ptr x) {
    mpfr_mul_d(x, x, alpha, MPFR_RNDN);
    mpfr_add_d(x, x, beta, MPFR_RNDN);
    if (mpfr_sgn(x) < 0 || mpfr_cmp_ui(x, 1) > 0) {
      mpfr_set_ui(x, mpfr_sgn(x) < 0 ? 0 : 1, MPFR_RNDN);
    }
  };
}

RealFunction power(const NodeView& node) {
  return [exponent = decode_constant(node, 1).at(0)](mpfr_ptr x) {
    MPFR_DECL_INIT(y, 53);
    mpfr_set_d(y, exponent, MPFR_RNDN);
    mpfr_pow(x, x, y, MPFR_RNDN);
  };
}

void softplus(mpfr_ptr x) {
  // Past this, e^-x is far below the last bit of x, and e^x may overflow.
  if (mpfr_cmp_ui(x, 256) < 0) {
    mpfr_exp(x, x, MPFR_RNDN);
    mpfr_log1p(x, x, MPFR_RNDN);
  }
}

void softsign(mpfr_ptr x) {
  MPFR_DECL_INIT(divisor, 192);
  mpfr_abs(divisor, x, MPFR_RNDN);
  mpfr_add_ui(divisor, divisor, 1, MPFR_RNDN);
  mpfr_div(x, x, divisor, MPFR_RNDN);
}

const bool registered = add_table_layers({
    {"Abs", library(mpfr_abs)},
    {"Acos", library(mpfr_acos)},
    {"Acosh", library(mpfr_acosh)},
    {"Asin", library(mpfr_asin)},
    {"Asinh", library(mpfr_asinh)},
    {"Atan", library(mpfr_atan)},
    {"Atanh", library(mpfr_atanh)},
    {"Cos", library(mpfr_cos)},
    {"Cosh", library(mpfr_cosh)},
    {"Elu", [](auto& node) { return exponential_linear(node.real("alpha"), 1); }},
    {"Erf", library(mpfr_erf)},
    {"Exp", library(mpfr_exp)},
    {"HardSigmoid", hard_sigmoid},
    {"LeakyRelu", leaky_relu},
    {"Log", library(mpfr_log)},
    {"Pow", power},
    {"Reciprocal", always([](mpfr_ptr x) { mpfr_ui_div(x, 1, x, MPFR_RNDN); })},
    {"Selu", [](auto& node) { return exponential_linear(node.real("alpha"), node.real("gamma")); }},
    {"Sigmoid", always(sigmoid)},
    {"Sin", library(mpfr_sin)},
    {"Sinh", library(mpfr_sinh)},
    {"Softplus", always(softplus)},
    {"Softsign", always(softsign)},
    {"Sqrt", library(mpfr_sqrt)},
    {"Tan", library(mpfr_tan)},
    {"Tanh", library(mpfr_tanh)},
});

}  // namespace

bool add_table_layers(std::initializer_list<std::pair<std::string, FunctionOf>> functions) {
  for (const auto& entry : functions) {
    lowerings().add({{entry.first, {admit_function, lower_function}}});
  }
  return table_functions().add(functions);
}

FunctionOf always(RealFunction function) {
  return [function = std::move(function)](const NodeView&) { return function; };
}

void sigmoid(mpfr_ptr x) {
  mpfr_neg(x, x, MPFR_RNDN);
  mpfr_exp(x, x, MPFR_RNDN);
  mpfr_add_ui(x, x, 1, MPFR_RNDN);
  mpfr_ui_div(x, 1, x, MPFR_RNDN);
}

}  // namespace opsweep::bpu
