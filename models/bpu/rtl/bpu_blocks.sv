// The top that the bpu-rtl device drives: the MAC array with its requantiser, and the lookup table.
module bpu_blocks
  import bpu_pkg::*;
#(
    parameter int ROWS = 4,
    parameter int COLUMNS = 4,
    parameter int OUTPUTS = 16,
    parameter int INPUTS = 8,
    parameter int DRAIN_CYCLES = 0,
    parameter int LUT_LANES = 128,
    localparam int PIXELS = ROWS * COLUMNS,
    localparam int BEATS = DRAIN_CYCLES > 0 ? DRAIN_CYCLES : 1,
    localparam int LANES = (PIXELS + BEATS - 1) / BEATS * OUTPUTS
) (
    input logic clk,
    input logic reset,
    // What the ports' sizes do not tell.
    output int block_columns,
    output int drain_beats,

    input logic conv_in_valid,
    output logic conv_in_ready,
    input logic in_first,
    input logic in_last,
    input logic activations_signed,
    input logic weights_signed,
    input logic [1:0] byte_shift,
    input logic [7:0] activations[PIXELS][OUTPUTS][INPUTS],
    input logic [7:0] weights[OUTPUTS][INPUTS],
    input sum_t seeds[PIXELS][OUTPUTS],
    // Read on a last beat.
    input logic signed [31:0] biases[OUTPUTS],
    input logic signed [24:0] multipliers[OUTPUTS],
    input logic [6:0] shifts[OUTPUTS],
    input logic [3:0] conv_result_bytes,
    output logic conv_out_valid,
    input logic conv_out_ready,
    output lane_t [LANES-1:0] conv_results,

    input logic signed [31:0] knots[1025],
    input logic [15:0] knot_count,
    input logic signed [31:0] first_code,
    input logic [4:0] segment_bits,
    input logic signed [7:0] lut_shift,
    input logic normalise,
    input logic [3:0] lut_result_bytes,
    input logic lut_in_valid,
    output logic lut_in_ready,
    input lane_t codes[LUT_LANES],
    output logic lut_out_valid,
    input logic lut_out_ready,
    output lane_t [LUT_LANES-1:0] lut_results
);
  logic sums_valid;
  logic sums_ready;
  sum_t [LANES-1:0] sums;

  assign block_columns = COLUMNS;
  assign drain_beats = BEATS;

  bpu_mac_array #(
      .PIXELS(PIXELS), .OUTPUTS(OUTPUTS), .INPUTS(INPUTS), .DRAIN_CYCLES(DRAIN_CYCLES)
  ) array (
      .in_valid(conv_in_valid), .in_ready(conv_in_ready),
      .out_valid(sums_valid), .out_ready(sums_ready), .out_sums(sums),
      .*
  );

  bpu_requantiser #(.OUTPUTS(OUTPUTS), .LANES(LANES)) requantiser (
      .load(conv_in_valid && conv_in_ready && in_last), .result_bytes(conv_result_bytes),
      .in_valid(sums_valid), .in_ready(sums_ready),
      .out_valid(conv_out_valid), .out_ready(conv_out_ready), .results(conv_results),
      .*
  );

  bpu_lut #(.LANES(LUT_LANES)) lut (
      .shift(lut_shift), .result_bytes(lut_result_bytes),
      .in_valid(lut_in_valid), .in_ready(lut_in_ready),
      .out_valid(lut_out_valid), .out_ready(lut_out_ready), .results(lut_results),
      .*
  );
endmodule
