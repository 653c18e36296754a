// Assertions on the ports of npu_blocks. They name nothing inside it, so they fit a replacement.
/* verilator coverage_off */
module npu_checks #(
    parameter int RESULT_BITS = 64
) (
    input logic clk,
    input logic reset,

    input logic weights_signed,
    input logic signed [8:0] weight_zero,
    input logic activations_signed,
    input logic signed [8:0] activation_zero,
    input logic [6:0] accumulator_bits,
    input logic signed [31:0] low,
    input logic signed [31:0] high,

    input logic weights_valid,
    input logic finishes,
    input logic in_valid,
    input logic in_ready,
    input logic out_valid,
    input logic out_ready,
    input logic [RESULT_BITS-1:0] results
);
  // Rows that went in and have not come out, and how many of the newest of them are finished sums.
  int owed;
  int finished;
  logic signed [63:0] first_result;

  function automatic logic is_code(logic signed [8:0] value, logic is_signed);
    return is_signed ? value >= -128 && value <= 127 : value >= 0;
  endfunction

  opsweep_stream_checks #(.WIDTH(RESULT_BITS)) out (
      .valid(out_valid), .ready(out_ready), .data(results), .*
  );

  // Only the first column is always in use, and a block may leave anything in an idle one.
  assign first_result = results[63:0];

  always_ff @(posedge clk) begin
    owed <= reset ? 0 : owed + int'(in_valid && in_ready) - int'(out_valid && out_ready);
    if (reset) finished <= 0;
    else if (in_valid && in_ready) finished <= finishes ? finished + 1 : 0;

    if (!reset) begin
      one_stream_at_a_time : assert (!(weights_valid && in_valid));
    end
    if (!reset && weights_valid) begin
      weight_zero_in_range : assert (is_code(weight_zero, weights_signed));
    end
    if (!reset && in_valid) begin
      activation_zero_in_range : assert (is_code(activation_zero, activations_signed));
      accumulator_in_range : assert (accumulator_bits >= 2 && accumulator_bits <= 64);
    end
    if (!reset && out_valid) begin
      result_is_owed : assert (owed > 0 || in_valid) else $error("a result that no row asked for");
    end
    if (!reset && out_valid && owed > 0 && finished >= owed && low <= high) begin
      result_in_range :
      assert (first_result >= 64'(low) && first_result <= 64'(high))
      else $error("the result %0d is outside %0d to %0d", first_result, low, high);
    end
  end
endmodule

bind npu_blocks npu_checks #(.RESULT_BITS($bits(results))) checks (.*);
