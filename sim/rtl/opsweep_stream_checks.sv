// The rules of a valid/ready stream, for its source.
/* verilator coverage_off */
module opsweep_stream_checks #(
    parameter int WIDTH = 1
) (
    input logic clk,
    input logic reset,
    input logic valid,
    input logic ready,
    input logic [WIDTH-1:0] data
);
  logic was_reset;
  logic was_stalled;
  // Kept only in a stall, since $stable would copy these wide words in every cycle.
  logic [WIDTH-1:0] stalled_data;

  always_ff @(posedge clk) begin
    was_reset <= reset;
    was_stalled <= !reset && valid && !ready;
    if (valid && !ready) stalled_data <= data;

    if (!reset && was_reset) begin
      idle_after_reset : assert (!valid) else $error("valid is high straight after a reset");
    end
    if (!reset && was_stalled) begin
      valid_holds : assert (valid) else $error("valid fell before ready rose");
      data_holds : assert (data == stalled_data) else $error("the data changed during a stall");
    end
  end
endmodule
