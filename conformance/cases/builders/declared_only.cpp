// Valid cases of the operators that no reference computes, so that a refusal can be tested.
// Strings stay inside the graph: its inputs and outputs are numbers.

#include "conformance/cases/builders/attributes.h"
#include "core/formats/onnx_types.h"

namespace opsweep {
namespace {

Knobs no_knobs(const Operator& /*op*/) { return {}; }

const Shape matrix{2, 3};

void build_string_normalizer(Draft& draft) {
  const std::string words =
      draft.neighbour("Cast", {draft.input({3}, DType::int32)}, {{"to", onnx_type(DType::string)}});
  draft.neighbour("Cast", {draft.subject({words})}, {{"to", onnx_type(DType::int32)}});
}

void build_tf_idf(Draft& draft) {
  draft.subject({draft.input(matrix)}, {{"mode", std::string("TF")},
                                        {"min_gram_length", 1},
                                        {"max_gram_length", 1},
                                        {"max_skip_count", 0},
                                        {"ngram_counts", Shape{0}},
                                        {"ngram_indexes", Shape{0, 1}},
                                        {"pool_int64s", Shape{2, 3}}});
}

const bool registered = builders().add({
    {"string_normalizer", {no_knobs, build_string_normalizer}},
    {"tf_idf", {no_knobs, build_tf_idf}},
});

}  // namespace
}  // namespace opsweep
