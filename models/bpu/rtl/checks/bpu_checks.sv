// Assertions on the ports of bpu_blocks. They name nothing inside it, so they fit a replacement.
/* verilator coverage_off */
module bpu_checks #(
    parameter int OUTPUTS = 1,
    parameter int CONV_BITS = 64,
    parameter int LUT_BITS = 64
) (
    input logic clk,
    input logic reset,
    input int drain_beats,

    input logic conv_in_valid,
    input logic conv_in_ready,
    input logic in_last,
    input logic [1:0] byte_shift,
    input logic [6:0] shifts[OUTPUTS],
    input logic [3:0] conv_result_bytes,
    input logic conv_out_valid,
    input logic conv_out_ready,
    input logic [CONV_BITS-1:0] conv_results,

    input logic [15:0] knot_count,
    input logic [3:0] lut_result_bytes,
    input logic lut_in_valid,
    input logic lut_in_ready,
    input logic lut_out_valid,
    input logic lut_out_ready,
    input logic [LUT_BITS-1:0] lut_results
);
  localparam int LONGEST_SHIFT = 96;
  localparam int MOST_KNOTS = 1025;

  // The beats of results that the inputs so far call for.
  int conv_owed;
  int lut_owed;

  function automatic logic fits(logic signed [63:0] value, logic [3:0] bytes);
    logic signed [63:0] beyond = value >>> (8 * bytes - 1);
    return beyond == 0 || beyond == -1;
  endfunction

  opsweep_stream_checks #(.WIDTH(CONV_BITS)) conv_out (
      .valid(conv_out_valid), .ready(conv_out_ready), .data(conv_results), .*
  );
  opsweep_stream_checks #(.WIDTH(LUT_BITS)) lut_out (
      .valid(lut_out_valid), .ready(lut_out_ready), .data(lut_results), .*
  );

  always_ff @(posedge clk) begin
    conv_owed <= reset ? 0 : conv_owed - int'(conv_out_valid && conv_out_ready)
                           + (conv_in_valid && conv_in_ready && in_last ? drain_beats : 0);
    lut_owed <= reset ? 0 : lut_owed - int'(lut_out_valid && lut_out_ready)
                          + int'(lut_in_valid && lut_in_ready);

    if (!reset && conv_in_valid) begin
      byte_shift_in_range : assert (byte_shift <= 2);
      conv_width_in_range : assert (conv_result_bytes inside {1, 2, 4, 8});
      for (int i = 0; i < OUTPUTS; i++) begin
        assert (!in_last || conv_result_bytes == 8 || shifts[i] <= 7'(LONGEST_SHIFT));
      end
    end
    if (!reset && lut_in_valid) begin
      knots_in_range : assert (knot_count >= 2 && knot_count <= 16'(MOST_KNOTS));
      lut_width_in_range : assert (lut_result_bytes inside {1, 2, 4, 8});
    end
    // Only the first lane is in use in every block, and a block may leave anything in an idle one.
    if (!reset && conv_out_valid) begin
      conv_result_is_owed :
      assert (conv_owed > 0 || conv_in_valid) else $error("a result that no input asked for");
      conv_result_in_range :
      assert (drain_beats > 1 || fits(conv_results[63:0], conv_result_bytes))
      else $error("a result is wider than its %0d bytes", conv_result_bytes);
    end
    if (!reset && lut_out_valid) begin
      lut_result_is_owed :
      assert (lut_owed > 0 || lut_in_valid) else $error("a result that no input asked for");
      lut_result_in_range :
      assert (fits(lut_results[63:0], lut_result_bytes))
      else $error("a result is wider than its %0d bytes", lut_result_bytes);
    end
  end
endmodule

bind bpu_blocks bpu_checks #(
    .OUTPUTS($size(shifts)), .CONV_BITS($bits(conv_results)), .LUT_BITS($bits(lut_results))
) checks (.*);
