#include "conformance/cases/contrast.h"

#include <algorithm>
#include <cmath>

#include "core/ops/composite.h"
#include "core/ops/softmax.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

void store(Tensor& values, int64_t i, double value) {
  if (values.type().quantisation) {
    values.set_integer(i, quantise(value, values.type(), ChannelOf(values.type())(i)));
  } else {
    values.set_real(i, is_float(values.dtype()) ? value : std::round(value));
  }
}

bool answers(const NodeView& node) {
  return node.has_output(0) && node.output().dtype == DType::boolean;
}

/// How the node under test, or a part of it, combines the values of a lane.
struct Lanes {
  enum class Kind { plain, product, exponentials };

  Kind kind = Kind::plain;
  /// 0 if the operator does not say.
  double length = 0;
};

Lanes lanes_of(const NodeView& subject) {
  const Graph parts = expand_composites(subject.graph(), is_made_of_parts);
  const auto terms = static_cast<double>(subject.op().terms ? subject.op().terms(subject) : 0);
  for (const Node& node : parts.nodes) {
    if (node.op == "Softmax" || node.op == "LogSoftmax") {
      return {Lanes::Kind::exponentials, static_cast<double>(softmax_split({parts, node}).length)};
    }
    if (node.op == "ReduceLogSumExp") {
      return {Lanes::Kind::exponentials, terms};
    }
    if (node.op == "ReduceProd" || node.op == "CumProd") {
      return {Lanes::Kind::product, terms};
    }
  }
  return {Lanes::Kind::plain, terms};
}

/// Whether the source's values may be far larger than usual, and most of them alike.
bool takes_peaks(const Source& source, const NodeView& subject) {
  const Domain& domain = source.domain;
  const Lanes lanes = lanes_of(subject);
  return source.kind == OperandKind::data && !answers(subject) && !domain.binding &&
         !domain.excludes_zero && domain.low < 0 && domain.high > 0 &&
         (lanes.length == 0 || lanes.kind == Lanes::Kind::exponentials);
}

/// Leaves one element in `spacing` as it is, on average.
void thin_out(Tensor& values, double spacing, double background, Random& random) {
  for (int64_t i = 0; i < values.size(); ++i) {
    if (spacing > 1 && !random.chance(1 / spacing)) {
      store(values, i, background);
    }
  }
}

/// Each index of each axis adds a level of its own. Those of the axes that are not reduced remain
/// in a sum or a maximum, however long it is.
void lay_bands(Tensor& values, const Domain& domain, Random& random) {
  const Shape& shape = values.shape();
  std::vector<std::vector<double>> levels(shape.size());
  double widest = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    // Short axes weigh more, since they are the likelier to be kept.
    const double weight = shape[axis] > 1 ? 1 / std::log2(static_cast<double>(shape[axis])) : 0;
    widest += weight;
    for (int64_t i = 0; i < shape[axis]; ++i) {
      levels[axis].push_back(weight * random.real(0, 1));
    }
  }
  const double low =
      is_unsigned(values.type().real_dtype()) ? std::max(domain.low, 0.0) : domain.low;
  std::vector<int64_t> index(shape.size());
  for (int64_t i = 0; i < values.size(); ++i, advance(index, shape)) {
    double level = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      level += shape[axis] > 1 ? levels[axis][index[axis]] / widest : 0;
    }
    const double band = low + (domain.high - low) * level;
    const double noise = random.real(low, domain.high) - band;
    store(values, i, band + noise / 8);
  }
}

/// A draw with a chance of 0 or 1 has one right value.
void plant_ends(Tensor& values, const Domain& domain, Random& random) {
  for (int64_t i = 0; i < values.size(); ++i) {
    if (random.chance(0.75)) {
      store(values, i, random.chance(0.5) ? domain.low : domain.high);
    }
  }
}

/// What tests of a single value ask about.
void plant_specials(Tensor& values, Random& random) {
  const std::vector<double> specials = is_float(values.dtype())
                                           ? std::vector<double>{0, HUGE_VAL, -HUGE_VAL, NAN}
                                           : std::vector{0.0};
  for (int64_t i = 0; i < values.size(); ++i) {
    if (random.chance(0.5)) {
      store(values, i, random.pick(specials));
    }
  }
}

}  // namespace

bool is_comparison(const NodeView& node) {
  return answers(node) && node.op().effect == Effect::computes && node.input_count() == 2 &&
         node.op().operand(1).kind == OperandKind::data && node.input(0).dtype != DType::boolean &&
         node.op().family != "cast";
}

void plant_equals(const Draft& draft, Graph& graph, Random& random) {
  // Zero is the one value that codes of any scale hold.
  const double shared = draft.type().quantised ? 0 : random.real(1, 2);
  const bool several = draft.subject_view().output().elements() > 1;
  for (const Source& source : draft.sources()) {
    Tensor& values = graph.value(source.name).data.value();
    for (int64_t i = 0; i < values.size(); ++i) {
      // An operand of one element must have it, or nothing would equal it.
      if ((values.size() == 1 && several) || random.chance(0.5)) {
        store(values, i, shared);
      }
    }
  }
}

Domain contrast_domain(const Source& source, const NodeView& subject) {
  // At this height a few peaks outweigh all the rest of a wide softmax. Codes need more, since
  // their scale may cover only half of the domain.
  const double height = subject.graph().value(source.name).type.quantisation ? 8 : 4;
  return takes_peaks(source, subject)
             ? Domain{height * source.domain.low, height * source.domain.high}
             : source.domain;
}

void add_contrast(const Source& source, const NodeView& subject, Tensor& values, Random& random) {
  if (source.kind != OperandKind::data || is_comparison(subject)) {
    return;
  }
  if (source.fill) {
    // A builder's own values stay, but for those of a search, which needs repeats to find.
    if (subject.op().data_dependent_shape && subject.input_count() == 1) {
      thin_out(values, 8, 0, random);
    }
    return;
  }
  const Lanes lanes = lanes_of(subject);
  const bool peaks = takes_peaks(source, subject);
  // What lies between the peaks must add nothing, or a narrow accumulator would lose it.
  if (values.dtype() == DType::boolean) {
    thin_out(values, lanes.length, random.chance(0.5) ? 1 : 0, random);
  } else if (answers(subject)) {
    plant_specials(values, random);
  } else if (subject.op().random) {
    plant_ends(values, source.domain, random);
  } else if (peaks && lanes.kind == Lanes::Kind::exponentials) {
    thin_out(values, lanes.length / 32, contrast_domain(source, subject).low, random);
  } else if (peaks) {
    // A small tensor keeps half its values, and a large one some hundreds of peaks.
    const auto size = static_cast<double>(values.size());
    thin_out(values, std::max(std::min(size / 64, 2 * std::sqrt(size)), 2.0), 0, random);
  } else if (lanes.kind == Lanes::Kind::product) {
    thin_out(values, lanes.length / 4, 1, random);
  } else if (is_float(values.dtype()) && subject.op().effect == Effect::computes) {
    thin_out(values, source.domain.binding ? 1 : lanes.length / 16, 0, random);
  } else if (lanes.length > 1 && values.size() > 1 && !source.domain.excludes_zero) {
    lay_bands(values, source.domain, random);
  }
}

}  // namespace opsweep
