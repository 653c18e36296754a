// Looks codes up in a table of knots and interpolates, in one stage. The table and its layout stay
// steady for a whole command; models/bpu/commands.h defines them.
module bpu_lut
  import bpu_pkg::*;
#(
    parameter int LANES = 128,
    parameter int KNOTS = 1025
) (
    input logic clk,
    input logic reset,

    input logic signed [31:0] knots[KNOTS],
    input logic [15:0] knot_count,
    input logic signed [31:0] first_code,
    input logic [4:0] segment_bits,
    input logic signed [7:0] shift,
    input logic normalise,
    input logic [3:0] result_bytes,

    input logic in_valid,
    output logic in_ready,
    input lane_t codes[LANES],

    output logic out_valid,
    input logic out_ready,
    output lane_t [LANES-1:0] results
);
  typedef lane_t [LANES-1:0] lanes_t;
  typedef logic [$clog2(KNOTS)-1:0] index_t;

  function automatic lane_t interpolated(lane_t code, int further_shift);
    int bits = int'(segment_bits) + int'(shift) + further_shift;
    lane_t last = ((lane_t'(knot_count) - 1) <<< segment_bits) - 1;
    lane_t given = code - lane_t'(first_code);
    lane_t offset = given < 0 ? 0 : given > last ? last : given;
    index_t segment = index_t'(offset >>> segment_bits);
    lane_t base = lane_t'(knots[segment]);
    lane_t slope = lane_t'(knots[segment+1]) - base;
    lane_t value = (base <<< segment_bits) + slope * (offset & ~(-64'sd1 <<< segment_bits));
    return narrowed(wide_t'(value) <<< (bits < 0 ? -bits : 0), bits < 0 ? 0 : 7'(bits),
                    result_bytes);
  endfunction

  function automatic lane_t normalised(lane_t code);
    lane_t magnitude = code < 0 ? -code : code;
    lane_t value;
    int leading = 0;
    for (int i = 0; i < 63; i++) if (magnitude[i]) leading = i;
    if (code == 0) value = narrowed(wide_t'(1) <<< 64, 0, result_bytes);
    else value = interpolated(lane_t'((wide_t'(magnitude) <<< 20) >>> leading), leading);
    return code < 0 ? -value : value;
  endfunction

  function automatic lanes_t looked_up();
    lanes_t next;
    for (int lane = 0; lane < LANES; lane++) begin
      if (normalise) next[lane] = normalised(codes[lane]);
      else next[lane] = interpolated(codes[lane], 0);
    end
    return next;
  endfunction

  assign in_ready = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (in_valid && in_ready) results <= looked_up();
    out_valid <= !reset && (in_valid || !in_ready);
  end
endmodule
