// A block of accumulators. Each input beat adds INPUTS byte products to every one of them. After
// the last, the sums leave in DRAIN_CYCLES beats while the array waits. With DRAIN_CYCLES = 0 they
// leave in one, beside the next block's first beat.
module bpu_mac_array
  import bpu_pkg::*;
#(
    parameter int PIXELS = 8,
    parameter int OUTPUTS = 16,
    parameter int INPUTS = 16,
    parameter int DRAIN_CYCLES = 0,
    localparam int BEATS = DRAIN_CYCLES > 0 ? DRAIN_CYCLES : 1,
    localparam int LANES = (PIXELS + BEATS - 1) / BEATS * OUTPUTS
) (
    input logic clk,
    input logic reset,

    input logic in_valid,
    output logic in_ready,
    input logic in_first,
    input logic in_last,
    // A 16-bit operand comes a byte at a time, and only its high byte is signed.
    input logic activations_signed,
    input logic weights_signed,
    input logic [1:0] byte_shift,
    // Each output has activations of its own, since outputs may belong to different groups.
    input logic [7:0] activations[PIXELS][OUTPUTS][INPUTS],
    input logic [7:0] weights[OUTPUTS][INPUTS],
    // What the sums start from, on a first beat.
    input sum_t seeds[PIXELS][OUTPUTS],

    output logic out_valid,
    input logic out_ready,
    output sum_t [LANES-1:0] out_sums
);
  typedef sum_t [BEATS*LANES-1:0] block_t;

  block_t sums;
  logic [7:0] beats_left;

  function automatic block_t accumulated();
    block_t next = sums;
    for (int pixel = 0; pixel < PIXELS; pixel++) begin
      for (int lane = 0; lane < OUTPUTS; lane++) begin
        int dot = 0;
        for (int term = 0; term < INPUTS; term++) begin
          logic [7:0] x = activations[pixel][lane][term];
          logic [7:0] w = weights[lane][term];
          dot += int'(signed'({activations_signed & x[7], x}))
               * int'(signed'({weights_signed & w[7], w}));
        end
        next[pixel*OUTPUTS+lane] = (in_first ? seeds[pixel][lane] : sums[pixel*OUTPUTS+lane])
                                 + (sum_t'(dot) <<< (8 * byte_shift));
      end
    end
    return next;
  endfunction

  assign out_valid = beats_left != 0;
  assign out_sums = sums[LANES-1:0];
  assign in_ready = !out_valid || (DRAIN_CYCLES == 0 && out_ready);

  always_ff @(posedge clk) begin
    if (reset) begin
      beats_left <= 0;
    end else if (in_valid && in_ready) begin
      sums <= accumulated();
      beats_left <= in_last ? 8'(BEATS) : 0;
    end else if (out_valid && out_ready) begin
      sums <= sums >> $bits(out_sums);
      beats_left <= beats_left - 1;
    end
  end
endmodule
