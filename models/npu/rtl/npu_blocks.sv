// The top that the npu-rtl device drives: the integer systolic array with its requantiser.
module npu_blocks
  import npu_pkg::*;
#(
    parameter int ROWS = 32,
    parameter int COLUMNS = 32
) (
    input logic clk,
    input logic reset,

    input logic weights_signed,
    input factor_t weight_zero,
    input logic activations_signed,
    input factor_t activation_zero,
    input logic [6:0] accumulator_bits,
    input logic saturates,
    input logic [1:0] tie_rule,
    input logic signed [31:0] output_zero,
    input logic signed [31:0] low,
    input logic signed [31:0] high,

    input logic weights_valid,
    output logic weights_ready,
    input logic [7:0] weights[COLUMNS],
    input logic finishes,
    input logic signed [31:0] multipliers[COLUMNS],
    input logic signed [7:0] high_shifts[COLUMNS],
    input logic signed [7:0] shifts[COLUMNS],

    input logic in_valid,
    output logic in_ready,
    input logic [7:0] activations[ROWS],
    input sum_t seeds[COLUMNS],

    output logic out_valid,
    input logic out_ready,
    output sum_t [COLUMNS-1:0] results
);
  logic sums_valid;
  logic sums_ready;
  sum_t sums[COLUMNS];

  npu_systolic_array #(.ROWS(ROWS), .COLUMNS(COLUMNS)) array (
      .out_valid(sums_valid), .out_ready(sums_ready), .*
  );

  npu_requantiser #(.COLUMNS(COLUMNS)) requantiser (
      .load(weights_valid && weights_ready), .in_valid(sums_valid), .in_ready(sums_ready), .*
  );
endmodule
