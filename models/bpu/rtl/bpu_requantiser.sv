// Adds each output channel's bias, multiplies, shifts and saturates, in one stage. A width of 8
// bytes passes the sums as they are.
module bpu_requantiser
  import bpu_pkg::*;
#(
    parameter int OUTPUTS = 16,
    parameter int LANES = 128
) (
    input logic clk,
    input logic reset,

    // Takes the settings for the sums that follow.
    input logic load,
    input logic signed [31:0] biases[OUTPUTS],
    input logic signed [24:0] multipliers[OUTPUTS],
    input logic [6:0] shifts[OUTPUTS],
    input logic [3:0] result_bytes,

    input logic in_valid,
    output logic in_ready,
    input sum_t [LANES-1:0] sums,

    output logic out_valid,
    input logic out_ready,
    output lane_t [LANES-1:0] results
);
  typedef lane_t [LANES-1:0] lanes_t;

  logic signed [31:0] held_biases[OUTPUTS];
  logic signed [24:0] held_multipliers[OUTPUTS];
  logic [6:0] held_shifts[OUTPUTS];
  logic [3:0] held_bytes;

  function automatic lanes_t requantised();
    lanes_t next;
    for (int lane = 0; lane < LANES; lane++) begin
      wide_t biased = wide_t'(sums[lane]) + wide_t'(held_biases[lane%OUTPUTS]);
      next[lane] = held_bytes == 8 ? lane_t'(sums[lane])
                 : narrowed(biased * wide_t'(held_multipliers[lane%OUTPUTS]),
                            held_shifts[lane%OUTPUTS], held_bytes);
    end
    return next;
  endfunction

  for (genvar i = 0; i < OUTPUTS; i++) begin : g_settings
    always_ff @(posedge clk) begin
      if (load) begin
        held_biases[i] <= biases[i];
        held_multipliers[i] <= multipliers[i];
        held_shifts[i] <= shifts[i];
      end
    end
  end

  assign in_ready = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (load) held_bytes <= result_bytes;
    if (in_valid && in_ready) results <= requantised();
    out_valid <= !reset && (in_valid || !in_ready);
  end
endmodule
