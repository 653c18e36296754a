// Delays a word by so many advancing cycles.
module npu_delay #(
    parameter int WIDTH = 1,
    parameter int CYCLES = 1
) (
    input logic clk,
    input logic advance,
    input logic [WIDTH-1:0] in,
    output logic [WIDTH-1:0] out
);
  logic [CYCLES*WIDTH-1:0] held;

  always_ff @(posedge clk) if (advance) held <= (CYCLES * WIDTH)'({held, in});

  assign out = held[CYCLES*WIDTH-1-:WIDTH];
endmodule
