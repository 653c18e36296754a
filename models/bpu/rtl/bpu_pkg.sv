// What the BPU's blocks share.
package bpu_pkg;
  typedef logic signed [47:0] sum_t;
  typedef logic signed [63:0] lane_t;
  typedef logic signed [127:0] wide_t;

  // Without something public, a package loses its coverage counters in Verilator 5.006.
  /* verilator lint_off UNUSEDPARAM */
  localparam bit KEPT_FOR_COVERAGE  /* verilator public */ = 1;
  /* verilator lint_on UNUSEDPARAM */

  // value / 2^shift with ties to even, saturated to so many bytes.
  function automatic lane_t narrowed(wide_t value, logic [6:0] shift, logic [3:0] bytes);
    wide_t highest = (wide_t'(1) <<< (8 * bytes - 1)) - 1;
    wide_t rounded = value;
    if (shift != 0) begin
      rounded = (value + (wide_t'(1) <<< (shift - 1)) - (value[shift] ? 0 : 1)) >>> shift;
    end
    if (rounded > highest) rounded = highest;
    else if (rounded < ~highest) rounded = ~highest;
    return lane_t'(rounded);
  endfunction
endpackage
