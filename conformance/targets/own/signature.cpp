#include "conformance/targets/own/signature.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace opsweep {
namespace {

/// The dimension in a size that is still missing, if it has just one.
std::optional<size_t> sole_unknown(const Expression& size, const Facts& known) {
  std::set<size_t> unknown;
  walk(size, [&](const Expression& part) {
    if (part.kind == Expression::Kind::feature && known[part.slot].missing()) {
      unknown.insert(part.slot);
    }
  });
  return unknown.size() == 1 ? std::optional(*unknown.begin()) : std::nullopt;
}

/// The least value of a dimension that gives a size, which is taken to grow with it.
FeatureValue solved(const Expression& size, Facts known, size_t slot, int64_t wanted) {
  const auto size_at = [&](int64_t value) {
    known[slot] = value;
    const FeatureValue result = evaluate(size, known);
    return result.number() != nullptr ? *result.number() : NAN;
  };
  int64_t low = 0;
  for (int64_t high = int64_t{1} << 40; low < high;) {
    if (const int64_t middle = (low + high) / 2; size_at(middle) < static_cast<double>(wanted)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return size_at(low) == static_cast<double>(wanted) ? FeatureValue(low) : FeatureValue();
}

/// Solves each size that has one unknown, until none is left. `solve` is given the input, the
/// size's position and the dimension. Plain names go first, since they leave no doubt.
template <class Solve>
void resolve(const Signature& signature, Facts& known, Solve solve) {
  for (size_t round = 0; round <= known.size(); ++round) {
    for (size_t input = 0; input < signature.inputs.size(); ++input) {
      for (size_t axis = 0; const Expression& size : signature.inputs[input].sizes) {
        const std::optional<size_t> slot = sole_unknown(size, known);
        if (slot && (round > 0 || size.kind == Expression::Kind::feature)) {
          known[*slot] = solve(input, axis, *slot);
        }
        ++axis;
      }
    }
  }
}

}  // namespace

Shape Signature::Input::shape(const Shape& leading, const Facts& dimensions) const {
  Shape result = has_leading_axes ? leading : Shape();
  for (const Expression& size : sizes) {
    const FeatureValue value = evaluate(size, dimensions);
    const double* count = value.number();
    if (count == nullptr || !(1 <= *count && *count <= max_elements) ||
        *count != std::floor(*count)) {
      throw InputError("the size \"{}\" of '{}' is {}, not a whole number from 1", size.text, name,
                       to_string(value));
    }
    result.push_back(static_cast<int64_t>(*count));
  }
  return result;
}

Tensor Signature::Input::tensor(const TensorType& held) const {
  if (std::ssize(values.value()) != held.elements()) {
    throw InputError("'{}' has {} values, and its shape {} elements", name, values->size(),
                     held.elements());
  }
  return Tensor::of_reals(held.dtype, held.shape, *values);
}

int64_t Signature::leading_rank() const {
  constexpr int64_t usual_rank = 4;
  std::optional<int64_t> named;
  for (const Input& input : inputs) {
    if (input.has_leading_axes) {
      named = std::max(named.value_or(0), std::ssize(input.sizes));
    }
  }
  return named ? std::max<int64_t>(usual_rank - 2 * *named, 1) : 0;
}

bool Signature::has_ranks_of(const NodeView& node) const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int64_t named = std::ssize(inputs[i].sizes);
    if (node.has_input(i) &&
        (inputs[i].has_leading_axes ? node.rank(i) < named : node.rank(i) != named)) {
      return false;
    }
  }
  return true;
}

Facts Signature::dimensions_of(const NodeView& node) const {
  Facts known(dimensions.size());
  for (size_t i = 0; i < dimensions.size(); ++i) {
    if (const auto* value = std::get_if<int64_t>(node.find(dimensions[i].name));
        value != nullptr && dimensions[i].values.empty()) {
      known[i] = *value;
    }
  }
  // Shapes line up at their ends, as in broadcasting.
  resolve(*this, known, [&](size_t input, size_t axis, size_t slot) {
    const std::vector<Expression>& sizes = inputs[input].sizes;
    const FeatureValue size =
        node.has_input(input) ? from_end(node.shape(input), sizes.size() - axis) : FeatureValue();
    return size.missing() || sizes[axis].kind == Expression::Kind::feature
               ? size
               : solved(sizes[axis], known, slot, static_cast<int64_t>(*size.number()));
  });
  return known;
}

bool Signature::determines(size_t dimension) const {
  Facts known;
  for (const Dimension& each : dimensions) {
    known.push_back(each.values.empty() ? FeatureValue(1) : FeatureValue());
  }
  resolve(*this, known, [](size_t, size_t, size_t) { return FeatureValue(1); });
  return !known[dimension].missing();
}

}  // namespace opsweep
