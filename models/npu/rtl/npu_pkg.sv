// What the NPU's blocks share.
package npu_pkg;
  // A code less its zero point.
  typedef logic signed [8:0] factor_t;
  typedef logic signed [63:0] sum_t;
endpackage
