// The design under test: a multiply-accumulator with the `bpu` profile's requantiser. Put your own
// block in its place.
module mac_unit (
    input  logic    clock,
    input  logic    load,        // start a sum from the bias; otherwise add x × w
    input  longint  bias,
    input  shortint x,
    input  shortint w,
    input  longint  multiplier,
    input  int      shift,
    input  int      bits,        // of the result
    output longint  result
);
  typedef logic signed [127:0] wide_t;

  logic signed [47:0] sum;
  always_ff @(posedge clock) sum <= load ? 48'(bias) : sum + 48'(x) * 48'(w);

  wide_t product, rounded, twice_rest, highest;
  always_comb begin
    product = wide_t'(sum) * wide_t'(multiplier);
    rounded = product >>> shift;
    twice_rest = (product - (rounded <<< shift)) <<< 1;
    // To nearest, and a tie to even.
    if (twice_rest + wide_t'(rounded[0]) > (wide_t'(1) <<< shift)) rounded += 1;
    highest = (wide_t'(1) <<< (bits - 1)) - 1;
    result  = 64'(rounded > highest ? highest : rounded < ~highest ? ~highest : rounded);
  end
endmodule
