#include <algorithm>

#include "core/ops/binary.h"

namespace opsweep {
namespace {

OutputTypes infer_tf_idf(const NodeView& node) {
  const Shape& indexes = node.integers("ngram_indexes");
  node.require(node.rank(0) == 1 || node.rank(0) == 2, "takes rank 1 or 2, not {}", node.rank(0));
  node.require(!indexes.empty() && std::ranges::max(indexes) < max_elements,
               "ngram_indexes must name columns of the output");
  Shape shape = node.shape(0);
  shape.back() = std::ranges::max(indexes) + 1;
  return {{DType::float32, shape}};
}

OutputTypes infer_string_split(const NodeView& node) {
  const int64_t splits = node.has("maxsplit") ? node.integer("maxsplit") : -1;
  const bool is_limited = 0 <= splits && splits < INT32_MAX;
  TensorType pieces{DType::string, node.shape(0)};
  pieces.shape.push_back(is_limited ? splits + 1 : 1);
  pieces.sizes = is_limited ? Sizes::bounded : Sizes::open;
  return {pieces, {DType::int64, node.shape(0)}};
}

const bool registered = operators().add({
    {"RegexFullMatch",
     {.family = "regex_match",
      .versions = {20},
      .operands = {{"input"}},
      .attributes = {{"pattern"}},
      .types = {{{DType::string}}},
      .infer = [](auto& node) { return OutputTypes{{DType::boolean, node.shape(0)}}; },
      .declared_only = true}},
    {"StringConcat",
     {.family = "string_concat",
      .versions = {20},
      .operands = {{"a"}, {"b"}},
      .types = {{{DType::string}}},
      .infer = [](auto& node) { return with_shape(node, broadcast_shape(node)); },
      .declared_only = true}},
    {"StringSplit",
     {.family = "string_split",
      .versions = {20},
      .operands = {{"input"}},
      .attributes = {{"delimiter"}, {"maxsplit"}},
      .types = {{{DType::string}}},
      .infer = infer_string_split,
      .data_dependent_shape = true,
      .declared_only = true}},
    {"StringNormalizer",
     {.family = "string_normalizer",
      .versions = {10},
      .operands = {{"input"}},
      .attributes = {{"case_change_action", std::string("NONE"), {"NONE", "LOWER", "UPPER"}},
                     {"is_case_sensitive", 0},
                     {"locale"},
                     {"stopwords"}},
      .types = {{{DType::string}}},
      .infer = like_input,
      .data_dependent_shape = true,
      .declared_only = true}},
    {"TfIdfVectorizer",
     {.family = "tf_idf",
      .versions = {9},
      .operands = {{.name = "input", .own_types = types::indices | TypeSet{DType::string}}},
      .attributes = {{"max_gram_length"},
                     {"max_skip_count"},
                     {"min_gram_length"},
                     {.name = "mode", .choices = {"TF", "IDF", "TFIDF"}},
                     {"ngram_counts"},
                     {"ngram_indexes"},
                     {"pool_int64s"},
                     {"pool_strings"},
                     {"weights"}},
      .types = {{types::indices}},
      .infer = infer_tf_idf,
      .declared_only = true}},
});

}  // namespace
}  // namespace opsweep
