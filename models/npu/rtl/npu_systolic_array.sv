// A weight-stationary array. It takes ROWS beats of weights once it is empty, and then a row of
// activations in each beat, whose sums come out ROWS + COLUMNS - 1 cycles later.
module npu_systolic_array
  import npu_pkg::*;
#(
    parameter int ROWS = 32,
    parameter int COLUMNS = 32
) (
    input logic clk,
    input logic reset,

    // The zero points come off at the array's edges.
    input logic weights_valid,
    output logic weights_ready,
    input logic [7:0] weights[COLUMNS],
    input logic weights_signed,
    input factor_t weight_zero,

    input logic in_valid,
    output logic in_ready,
    input logic [7:0] activations[ROWS],
    input logic activations_signed,
    input factor_t activation_zero,
    input sum_t seeds[COLUMNS],

    output logic out_valid,
    input logic out_ready,
    output sum_t sums[COLUMNS]
);
  localparam int STAGES = ROWS + COLUMNS - 1;

  logic [STAGES-1:0] live;
  logic advance;
  factor_t [ROWS-1:0] skewed;

  assign out_valid = live[STAGES-1];
  assign in_ready = !out_valid || out_ready;
  assign weights_ready = in_ready && live[STAGES-2:0] == 0;
  assign advance = in_ready && (in_valid || live != 0);

  always_ff @(posedge clk) begin
    if (reset) live <= 0;
    else if (advance) live <= {live[STAGES-2:0], in_valid};
  end

  for (genvar row = 0; row < ROWS; row++) begin : g_row
    factor_t factor;
    assign factor = {activations_signed & activations[row][7], activations[row]} - activation_zero;
    if (row == 0) begin : g_first
      assign skewed[row] = factor;
    end else begin : g_later
      npu_delay #(.WIDTH(9), .CYCLES(row)) skew (.in(factor), .out(skewed[row]), .*);
    end
  end

  for (genvar column = 0; column < COLUMNS; column++) begin : g_column
    factor_t [ROWS-1:0] left;
    factor_t [ROWS-1:0] right;
    sum_t top;
    sum_t bottom;

    npu_column #(.ROWS(ROWS)) cells (
        .load(weights_valid && weights_ready),
        .weight({weights_signed & weights[column][7], weights[column]} - weight_zero),
        .*
    );
    if (column == 0) begin : g_first
      assign left = skewed;
      assign top = seeds[column];
    end else begin : g_later
      assign left = g_column[column-1].right;
      npu_delay #(.WIDTH(64), .CYCLES(column)) skew (.in(seeds[column]), .out(top), .*);
    end
    if (column == COLUMNS - 1) begin : g_last
      logic unused_right;
      assign unused_right = ^right;
      assign sums[column] = bottom;
    end else begin : g_earlier
      npu_delay #(.WIDTH(64), .CYCLES(COLUMNS - 1 - column)) deskew (
          .in(bottom), .out(sums[column]), .*
      );
    end
  end
endmodule
