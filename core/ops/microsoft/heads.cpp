#include "core/ops/microsoft/heads.h"

#include <cmath>
#include <utility>

#include "core/float_format.h"

namespace opsweep::microsoft {
namespace {

std::string add_shares(Parts& parts, std::string scores, const Scoring& scoring) {
  if (scoring.cap > 0) {
    const std::string cap = scalar_like(parts, scores, scoring.cap);
    scores = parts.add("Mul", {parts.add("Tanh", {parts.add("Div", {scores, cap})}), cap});
  }
  for (const std::string& term : scoring.terms) {
    scores = plus(parts, scores, term);
  }
  if (!scoring.visible.empty()) {
    const double lowest = -format_of(parts.type(scores).real_dtype()).largest();
    scores = parts.add("Where", {scoring.visible, scores, scalar_like(parts, scores, lowest)});
  }
  Shape column = parts.shape(scores);
  const int64_t keys = std::exchange(column.back(), 1);
  if (!scoring.sink.empty()) {
    const std::string by_head = parts.reshape(scoring.sink, {column[1], 1, 1});
    const std::string sinks = parts.add("Expand", {by_head, parts.list(column)});
    scores = parts.add("Concat", {scores, sinks}, {{"axis", 3}});
  }
  return slice(parts, parts.add("Softmax", {scores}, {{"axis", 3}}), 3, 0, keys);
}

}  // namespace

Operator with_sizes(Operator op, AttentionSizes (*sizes_of)(const NodeView&)) {
  const auto add = [&](const char* name, const char* meaning, int64_t AttentionSizes::* size) {
    op.features.push_back(
        {name, meaning, [=](const NodeView& node) { return sizes_of(node).*size; }, 1});
  };
  add("queries", "tokens that attend", &AttentionSizes::queries);
  add("keys", "tokens that they attend to, the past included", &AttentionSizes::keys);
  add("heads", "heads of the queries", &AttentionSizes::heads);
  add("head_size", "channels of a head of the queries", &AttentionSizes::head_size);
  // Each result sums over the keys, and so does its share of the scores.
  op.terms = [=](const NodeView& node) { return 2 * sizes_of(node).keys; };
  return op;
}

int64_t head_size_of(const NodeView& node, int64_t width, int64_t heads) {
  node.require(heads > 0 && width > 0 && width % heads == 0, "{} heads do not divide {} channels",
               heads, width);
  return width / heads;
}

void require_score_bias(const NodeView& node, size_t i, const AttentionSizes& sizes) {
  if (node.has_input(i)) {
    require_rank(node, i, 4);
    const Shape& shape = node.shape(i);
    require_shape(node, i,
                  {shape[0] == 1 ? 1 : sizes.batch, shape[1] == 1 ? 1 : sizes.heads, sizes.queries,
                   sizes.keys});
  }
}

std::string split_heads(Parts& parts, const std::string& name, int64_t heads) {
  const Shape shape = parts.shape(name);
  return parts.reshape(name, {shape[0], shape[1], heads, shape[2] / heads});
}

std::string swap_heads(Parts& parts, const std::string& name) {
  return parts.transpose(name, {0, 2, 1, 3});
}

std::string add_attention(const NodeView& node, Parts& parts, const std::string& queries,
                          const std::string& keys, const std::string& values,
                          const Scoring& scoring) {
  const Shape shape = parts.shape(queries);
  const int64_t batch = shape[0];
  const int64_t heads = shape[1];
  const int64_t tokens = shape[2];
  const int64_t key_heads = parts.shape(keys)[1];
  // The heads of a group share their keys, so their queries are the rows of one product.
  const auto multiply = [&](const std::string& rows, const std::string& matrices) {
    const Shape grouped{batch, key_heads, heads / key_heads * tokens, parts.shape(rows).back()};
    const std::string product = parts.add("MatMul", {parts.reshape(rows, grouped), matrices});
    return parts.reshape(product, {batch, heads, tokens, parts.shape(product).back()});
  };
  const double scale =
      node.real("scale") != 0 ? node.real("scale") : 1 / std::sqrt(static_cast<double>(shape[3]));
  std::string scores = multiply(queries, parts.transpose(keys, {0, 1, 3, 2}));
  scores = parts.add("Mul", {scores, scalar_like(parts, scores, scale)});
  const std::string mixed = multiply(add_shares(parts, scores, scoring), values);
  return parts.reshape(swap_heads(parts, mixed), {batch, tokens, heads * parts.shape(values)[3]});
}

std::string add_rotation(Parts& parts, const std::string& tokens, const std::string& positions,
                         const std::string& cosines, const std::string& sines, bool interleaved) {
  const Shape shape = parts.shape(tokens);
  const int64_t pairs = parts.shape(cosines)[1];
  const auto angles = [&](const std::string& table) {
    return parts.reshape(parts.add("Gather", {table, positions}),
                         {parts.shape(positions)[0], shape[1], 1, pairs});
  };
  const auto member = [&](int64_t which) {
    if (!interleaved) {
      return slice(parts, tokens, 3, which * pairs, (which + 1) * pairs);
    }
    return parts.add("Slice", {tokens, parts.list({which}), parts.list({2 * pairs}),
                               parts.list({3}), parts.list({2})});
  };
  const auto times = [&](const std::string& a, const std::string& b) {
    return parts.add("Mul", {a, b});
  };
  const std::string cosine = angles(cosines);
  const std::string sine = angles(sines);
  const std::string x = member(0);
  const std::string y = member(1);
  Names turned{parts.add("Sub", {times(x, cosine), times(y, sine)}),
               parts.add("Add", {times(x, sine), times(y, cosine)})};
  if (interleaved) {
    for (std::string& half : turned) {
      half = parts.reshape(half, {element_count(shape, 0, 3), pairs, 1});
    }
    turned = {parts.reshape(parts.add("Concat", turned, {{"axis", 2}}),
                            {shape[0], shape[1], shape[2], 2 * pairs})};
  }
  if (2 * pairs < shape[3]) {
    turned.push_back(slice(parts, tokens, 3, 2 * pairs, shape[3]));
  }
  return turned.size() == 1 ? turned[0] : parts.add("Concat", turned, {{"axis", 3}});
}

void require_angle_tables(const NodeView& node, size_t i, int64_t head_size) {
  node.require(node.has_input(i) && node.has_input(i + 1), "needs cos_cache and sin_cache");
  require_rank(node, i, 2);
  require_shape(node, i + 1, node.shape(i));
  const int64_t pairs = node.shape(i)[1];
  node.require(pairs > 0 && 2 * pairs <= head_size,
               "cos_cache turns {} channels, and a head has {}", 2 * pairs, head_size);
}

}  // namespace opsweep::microsoft
