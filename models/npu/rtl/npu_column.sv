// One column of cells. Each holds a weight, passes its activation to the right and its sum down.
module npu_column
  import npu_pkg::*;
#(
    parameter int ROWS = 32
) (
    input logic clk,
    // Weights shift down too, so the last row's comes first.
    input logic load,
    input factor_t weight,
    input logic advance,
    input factor_t [ROWS-1:0] left,
    output factor_t [ROWS-1:0] right,
    input sum_t top,
    output sum_t bottom
);
  typedef sum_t [ROWS-1:0] sums_t;

  factor_t [ROWS-1:0] weights;
  sums_t sums;

  function automatic sums_t accumulated();
    sums_t next = $bits(sums_t)'({sums, top});
    for (int row = 0; row < ROWS; row++) next[row] += sum_t'(left[row]) * sum_t'(weights[row]);
    return next;
  endfunction

  always_ff @(posedge clk) begin
    if (load) weights <= $bits(weights)'({weights, weight});
    if (advance) begin
      right <= left;
      sums <= accumulated();
    end
  end

  assign bottom = sums[ROWS-1];
endmodule
