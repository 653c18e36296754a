#include "core/ops/transformer/heads.h"

#include "core/ops/operands.h"

namespace opsweep {

Heads heads_of(const NodeView& node, size_t i, std::string_view attribute) {
  const Shape& shape = node.shape(i);
  const std::string& name = node.op().operand(i).name;
  node.require(shape.size() == 3 || shape.size() == 4, "input '{}' has rank {}, not 3 or 4", name,
               shape.size());
  const int64_t stated = node.has(attribute) ? node.integer(attribute) : 0;
  if (shape.size() == 4) {
    node.require(stated == 0 || stated == shape[1], "{} is {}, but input '{}' has {} heads",
                 attribute, stated, name, shape[1]);
    return {shape[0], shape[1], shape[2], shape[3]};
  }
  node.require(stated > 0, "input '{}' has rank 3, so {} must be given and above 0", name,
               attribute);
  node.require(shape[2] % stated == 0, "{} is {}, which does not divide the width {} of input '{}'",
               attribute, stated, shape[2], name);
  return {shape[0], stated, shape[1], shape[2] / stated, true};
}

GroupedHeads grouped_heads_of(const NodeView& node) {
  const Heads query = heads_of(node, 0, "q_num_heads");
  const Heads key = heads_of(node, 1, "kv_num_heads");
  const bool has_value_heads = flag_of(node, "v_num_heads");
  const Heads value = heads_of(node, 2, has_value_heads ? "v_num_heads" : "kv_num_heads");
  node.require(key.count > 0 && query.count >= key.count && query.count % key.count == 0,
               "{} query heads are not a multiple of {} key heads", query.count, key.count);
  node.require(!has_value_heads || (query.count == key.count && value.count % key.count == 0),
               "v_num_heads needs as many query heads as key heads, and a multiple of those");
  node.require(query.size > 0, "the heads have a size of 0");
  require_shape(node, 1,
                Heads{query.batch, key.count, key.length, query.size, query.packed}.shape());
  require_shape(node, 2,
                Heads{query.batch, has_value_heads ? value.count : key.count, key.length,
                      value.size, query.packed}
                    .shape());
  return {query, key, value};
}

std::vector<Feature> grouped_head_features() {
  return {
      {"batch", "number of samples", [](auto& n) { return grouped_heads_of(n).query.batch; }, 1},
      {"heads", "number of query heads", [](auto& n) { return grouped_heads_of(n).query.count; },
       1},
      {"kv_heads", "number of key and value heads",
       [](auto& n) { return grouped_heads_of(n).key.count; }, 1},
      {"group", "query heads that share a key and value head",
       [](auto& n) { return grouped_heads_of(n).group(); }, 1},
      {"head_size", "elements of one query or key",
       [](auto& n) { return grouped_heads_of(n).query.size; }, 1},
      {"value_size", "elements of one value",
       [](auto& n) { return grouped_heads_of(n).value.size; }, 1},
      {"sequence", "number of queries in a head",
       [](auto& n) { return grouped_heads_of(n).query.length; }, 1},
  };
}

void require_type_of(const NodeView& node, size_t i, size_t like) {
  if (node.has_input(i)) {
    const DType type = node.input(i).real_dtype();
    const DType wanted = node.input(like).real_dtype();
    node.require(type == wanted, "input '{}' is {}, but '{}' is {}", node.op().operand(i).name,
                 name_of(type), node.op().operand(like).name, name_of(wanted));
  }
}

}  // namespace opsweep
