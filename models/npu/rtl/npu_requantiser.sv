// Narrows finished sums to the accumulator, scales them by a Q31 multiplier with two shifts, adds
// the zero point and clamps, in one stage. docs/fixed-point.md defines each step.
module npu_requantiser
  import npu_pkg::*;
#(
    parameter int COLUMNS = 32
) (
    input logic clk,
    input logic reset,

    // Steady for a whole command. The tie rules are: to even, up, away from zero, truncating.
    input logic [6:0] accumulator_bits,
    input logic saturates,
    input logic [1:0] tie_rule,
    input logic signed [31:0] output_zero,
    input logic signed [31:0] low,
    input logic signed [31:0] high,

    // Takes the settings for the sums that follow. Unfinished sums pass as they are.
    input logic load,
    input logic finishes,
    input logic signed [31:0] multipliers[COLUMNS],
    input logic signed [7:0] high_shifts[COLUMNS],
    input logic signed [7:0] shifts[COLUMNS],

    input logic in_valid,
    output logic in_ready,
    input sum_t sums[COLUMNS],

    output logic out_valid,
    input logic out_ready,
    output sum_t [COLUMNS-1:0] results
);
  typedef logic signed [127:0] wide_t;
  typedef sum_t [COLUMNS-1:0] row_t;

  logic held_finishes;
  logic signed [31:0] held_multipliers[COLUMNS];
  logic signed [7:0] held_high_shifts[COLUMNS];
  logic signed [7:0] held_shifts[COLUMNS];

  function automatic wide_t clamped(wide_t value, wide_t least, wide_t most);
    wide_t raised = value < least ? least : value;
    return raised > most ? most : raised;
  endfunction

  // A negative shift goes left, by no more than saturates any result.
  function automatic wide_t shifted(wide_t value, logic signed [7:0] shift, logic [1:0] rule);
    logic tie_goes_down = (rule == 0 && !value[shift[6:0]]) || (rule == 2 && value < 0);
    wide_t result;
    if (shift <= 0) result = value <<< (shift < -32 ? 8'sd32 : -shift);
    else if (rule == 3) result = value >>> shift;
    else result = (value + (wide_t'(1) <<< (shift - 1)) - (tie_goes_down ? 1 : 0)) >>> shift;
    return result;
  endfunction

  function automatic row_t requantised();
    wide_t largest = (wide_t'(1) <<< (accumulator_bits - 1)) - 1;
    row_t next;
    for (int i = 0; i < COLUMNS; i++) begin
      wide_t sum = wide_t'(sums[i]);
      wide_t held = saturates ? clamped(sum, ~largest, largest)
                              : (sum <<< (128 - accumulator_bits)) >>> (128 - accumulator_bits);
      wide_t high_half = shifted(held * wide_t'(held_multipliers[i]), held_high_shifts[i], 1);
      wide_t code = shifted(high_half, held_shifts[i], tie_rule) + wide_t'(output_zero);
      next[i] = held_finishes ? sum_t'(clamped(code, wide_t'(low), wide_t'(high))) : sums[i];
    end
    return next;
  endfunction

  for (genvar i = 0; i < COLUMNS; i++) begin : g_settings
    always_ff @(posedge clk) begin
      if (load) begin
        held_multipliers[i] <= multipliers[i];
        held_high_shifts[i] <= high_shifts[i];
        held_shifts[i] <= shifts[i];
      end
    end
  end

  assign in_ready = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (load) held_finishes <= finishes;
    if (in_valid && in_ready) results <= requantised();
    out_valid <= !reset && (in_valid || !in_ready);
  end
endmodule
