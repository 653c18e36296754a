#pragma once

#include "core/ops/operator.h"

/// The positions of the inputs of nnapi.LSTM and nnapi.QUANTIZED_LSTM: NNAPI's, without its
/// scalars. Their results are the output state, the cell state and the output.
namespace opsweep::nnapi::lstm {

/// Offsets within a group of inputs that has one for each gate.
enum Gate : size_t { input_gate, forget_gate, cell_gate, output_gate };

constexpr size_t input_weights = 1;
constexpr size_t recurrent_weights = 5;
constexpr size_t biases = 12;
constexpr size_t projection_weights = 16;
constexpr size_t projection_bias = 17;
constexpr size_t output_state = 18;
constexpr size_t cell_state = 19;
constexpr size_t norm_weights = 20;
constexpr size_t input_count = 24;

/// The cell gate has none.
constexpr size_t peephole(Gate gate) { return gate == output_gate ? 11 : 9 + gate; }

/// An operator with these inputs, and the two clips besides `attributes`.
Operator declaration(std::vector<AttributeSpec> attributes, TypeSet types);

/// nnapi.QUANTIZED_16BIT_LSTM begins alike, and gives the cell state and the output.
namespace basic {
constexpr size_t biases = 9;
constexpr size_t cell_state = 13;
constexpr size_t output_state = 14;
}  // namespace basic

}  // namespace opsweep::nnapi::lstm
