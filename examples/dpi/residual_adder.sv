// Adds two streams of int8 codes that have different scales, in two pipeline stages. The result is
// (a * a_multiplier + b * b_multiplier) / 2^shift, rounded to even and saturated.
module residual_adder #(
    parameter int LANES = 8
) (
    input logic clk,
    input logic reset,

    // Steady while any beat is inside.
    input logic signed [24:0] a_multiplier,
    input logic signed [24:0] b_multiplier,
    input logic [5:0] shift,

    input logic in_valid,
    output logic in_ready,
    input logic [LANES-1:0][7:0] a,
    input logic [LANES-1:0][7:0] b,

    output logic out_valid,
    input logic out_ready,
    output logic [LANES-1:0][7:0] sum
);
  typedef logic signed [63:0] wide_t;

  logic scaled_valid;
  wide_t [LANES-1:0] scaled;

  function automatic logic [7:0] narrowed(wide_t value);
    wide_t whole = value >>> shift;
    wide_t twice_the_rest = (value - (whole <<< shift)) <<< 1;
    wide_t unit = 64'sd1 <<< shift;
`ifdef BUG
    logic tie_rises = 1;  // Ties go up, and not to even.
`else
    logic tie_rises = whole[0];
`endif
    if (twice_the_rest > unit || (twice_the_rest == unit && tie_rises)) whole++;
    return whole > 127 ? 8'h7f : whole < -128 ? 8'h80 : whole[7:0];
  endfunction

  assign in_ready = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (in_ready) begin
      for (int i = 0; i < LANES; i++) begin
        scaled[i] <= wide_t'(signed'(a[i])) * wide_t'(a_multiplier)
                   + wide_t'(signed'(b[i])) * wide_t'(b_multiplier);
        sum[i] <= narrowed(scaled[i]);
      end
      {out_valid, scaled_valid} <= {scaled_valid, in_valid};
    end
    if (reset) {out_valid, scaled_valid} <= 0;
  end
endmodule
