#pragma once

#include <optional>

#include "conformance/targets/rules/expression.h"
#include "core/ops/operator.h"

namespace opsweep {

/// What a row says of the cases of a user's own operator.
struct Signature {
  /// A name in the inputs' shapes.
  struct Dimension {
    std::string name;
    /// The first is the initial one. Empty if the name is that of an integer attribute.
    std::vector<int64_t> values;
    int64_t least = 1;
    int64_t most = int64_t{1} << 32;
  };

  enum class Supply { input, constant, either };

  struct Input {
    std::string name;
    /// Its shape begins with the axes that all such inputs share, of any number.
    bool has_leading_axes = false;
    /// The rest of its shape. A slot is an index into `dimensions`.
    std::vector<Expression> sizes;
    /// Unset if it has the type of the case.
    std::optional<DType> type;
    Supply supply = Supply::input;
    bool is_optional = false;
    Domain domain;
    /// If set, its elements in every case.
    std::optional<std::vector<double>> values;

    /// `dimensions` holds a value for each. Throws InputError for a size that is no count.
    Shape shape(const Shape& leading, const Facts& dimensions) const;
    /// Its `values`. Throws InputError unless they fill a tensor of this type.
    Tensor tensor(const TensorType& held) const;
  };

  struct SweptAttribute {
    std::string name;
    /// The first is the initial one.
    std::vector<Attribute> values;
    /// How ids spell each.
    std::vector<std::string> words;
  };

  std::vector<Dimension> dimensions;
  std::vector<Input> inputs;
  std::vector<SweptAttribute> attributes;

  /// How many leading axes the initial case has; 0 if no input has any.
  int64_t leading_rank() const;
  /// Whether a node's inputs have the ranks of these.
  bool has_ranks_of(const NodeView& node) const;
  /// Each dimension as a node's shapes and attributes give it; missing where they do not.
  Facts dimensions_of(const NodeView& node) const;
  /// Whether a node that fits gives this dimension.
  bool determines(size_t dimension) const;
};

}  // namespace opsweep
