#include "conformance/verdicts/spoiling.h"

#include <array>
#include <cmath>

namespace opsweep {
namespace {

/// Sets `to[at]` to the spoiled element `i`.
void spoil_element(const Tensor& values, int64_t i, Spoiling spoiling, Tensor& to, int64_t at) {
  if (spoiling == Spoiling::shifted) {
    to.copy_element(at, values, (i == 0 ? values.size() : i) - 1);
    return;
  }
  if (spoiling == Spoiling::all_true) {
    to.set_integer(at, 1);
    return;
  }
  const int factor = spoiling == Spoiling::zeroed ? 0 : spoiling == Spoiling::negated ? -1 : 2;
  if (const std::optional<Quantisation>& codes = values.type().quantisation) {
    to.set_real(at, codes->zero_point + factor * (values.real(i) - codes->zero_point));
  } else if (is_float(values.dtype())) {
    to.set_real(at, factor == 0 ? 0 : factor * values.real(i));
  } else {
    to.set_integer(at, static_cast<int64_t>(static_cast<uint64_t>(values.integer(i)) * factor));
  }
}

}  // namespace

std::string_view describe(Spoiling spoiling) {
  constexpr std::array words{"zeroed", "negated", "doubled", "shifted by one element", "all true"};
  return words.at(static_cast<size_t>(spoiling));
}

std::vector<Spoiling> spoilings_of(const TensorType& type) {
  using enum Spoiling;
  if (type.elements() == 0) {
    return {};
  }
  if (type.dtype == DType::boolean) {
    // Among several answers, a shift goes unnoticed wherever setting them all would.
    return {zeroed, type.elements() > 1 ? shifted : all_true};
  }
  std::vector<Spoiling> spoilings{zeroed, doubled};
  if (type.quantisation || !is_unsigned(type.dtype)) {
    spoilings.push_back(negated);
  }
  if (type.elements() > 1) {
    spoilings.push_back(shifted);
  }
  return spoilings;
}

Tensor spoiled(const Tensor& values, Spoiling spoiling) {
  Tensor result(values.type());
  for (int64_t i = 0; i < values.size(); ++i) {
    spoil_element(values, i, spoiling, result, i);
  }
  return result;
}

bool changes(const Tensor& values, Spoiling spoiling) {
  Tensor one(TensorType{values.dtype(), {1}});
  for (int64_t i = 0; i < values.size(); ++i) {
    spoil_element(values, i, spoiling, one, 0);
    const bool both_nan = std::isnan(one.real(0)) && std::isnan(values.real(i));
    const bool differs = is_float(values.dtype()) ? one.real(0) != values.real(i) && !both_nan
                                                  : one.integer(0) != values.integer(i);
    if (differs) {
      return true;
    }
  }
  return false;
}

}  // namespace opsweep
