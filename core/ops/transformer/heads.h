#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// A tensor that holds a vector for each sample, head and position.
struct Heads {
  int64_t batch = 1;
  int64_t count = 1;
  int64_t length = 1;
  /// Of one vector.
  int64_t size = 1;
  /// It is [batch, length, count × size], and not [batch, count, length, size].
  bool packed = false;

  Shape shape() const {
    return packed ? Shape{batch, length, element_count(Shape{count, size})}
                  : Shape{batch, count, length, size};
  }
  /// Where a vector starts. Its elements are adjacent.
  int64_t offset(int64_t sample, int64_t head, int64_t position) const {
    return size * (packed ? (sample * length + position) * count + head
                          : (sample * count + head) * length + position);
  }
};

/// Input `i`, of rank 3 or 4. At rank 3 the attribute says how many heads it has.
Heads heads_of(const NodeView& node, size_t i, std::string_view attribute);

/// The queries, keys and values of an attention. Consecutive query heads share a key and value
/// head.
struct GroupedHeads {
  Heads query;
  Heads key;
  Heads value;

  int64_t group() const { return query.count / key.count; }
  int64_t kv_head(int64_t query_head) const { return query_head / group(); }
  Heads output() const {
    return {query.batch, query.count, query.length, value.size, query.packed};
  }
};

/// The first three inputs, with the attributes q_num_heads and kv_num_heads.
GroupedHeads grouped_heads_of(const NodeView& node);

/// `batch`, `heads`, `kv_heads`, `group`, `head_size`, `value_size` and `sequence`.
std::vector<Feature> grouped_head_features();

/// Requires input `i`, if it is there, to have the real type of input `like`.
void require_type_of(const NodeView& node, size_t i, size_t like);

}  // namespace opsweep
