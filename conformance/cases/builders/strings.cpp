// No reference computes these, so their cases show only whether a device takes them. The strings
// are numerals that a Cast makes and another reads, so the graph's inputs and outputs are numbers.

#include "conformance/cases/draft.h"
#include "core/formats/onnx_types.h"

namespace opsweep {
namespace {

/// None is negative, so two joined are still a numeral.
std::string add_numerals(Draft& draft) {
  const std::string numbers =
      draft.known_input(Tensor::of_integers(DType::int32, {3}, {7, 42, 365}));
  return draft.neighbour("Cast", {numbers}, {{"to", onnx_type(DType::string)}});
}

void read_numerals(Draft& draft, const std::string& strings) {
  draft.neighbour("Cast", {strings}, {{"to", onnx_type(DType::int32)}});
}

void build_regex_match(Draft& draft) {
  draft.subject({add_numerals(draft)}, {{"pattern", std::string("[0-9]{2}")}});
}

void build_string_concat(Draft& draft) {
  read_numerals(draft, draft.subject({add_numerals(draft), add_numerals(draft)}));
}

/// Each string has the delimiter once, so that no piece is empty and the result's size is known.
void build_string_split(Draft& draft) {
  const std::string numbers =
      draft.known_input(Tensor::of_integers(DType::int32, {3}, {107, 4202, 3065}));
  const std::string strings =
      draft.neighbour("Cast", {numbers}, {{"to", onnx_type(DType::string)}});
  read_numerals(draft,
                draft.subject({strings}, {{"delimiter", std::string("0")}, {"maxsplit", 1}}, 2));
}

Builder without_knobs(void (*build)(Draft&)) {
  return {[](const Operator&) { return Knobs(); }, build};
}

const bool registered = builders().add({
    {"regex_match", without_knobs(build_regex_match)},
    {"string_concat", without_knobs(build_string_concat)},
    {"string_split", without_knobs(build_string_split)},
});

}  // namespace
}  // namespace opsweep
