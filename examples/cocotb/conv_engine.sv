// An int8 convolution between two 32-bit AXI-Stream ports, four multiplications in each cycle.
//
// A packet is one image's job. Lowest byte first, its words are:
//   height, width, words of channels, filters
//   kernel height, kernel width, row stride, column stride
//   row dilation, column dilation, top pad, left pad
//   output height, output width
//   for each filter its bias, and then {shift[6:0], multiplier[24:0]}
//   the weights as [filter][row][column][channel], and the image as [row][column][channel]
// Channels are padded to whole words, and so are the filters of the packet that comes back.
module conv_engine #(
    parameter int WORDS = 4096
) (
    input logic aclk,
    input logic aresetn,

    input logic [31:0] s_axis_tdata,
    input logic s_axis_tlast,
    input logic s_axis_tvalid,
    output logic s_axis_tready,

    output logic [31:0] m_axis_tdata,
    output logic m_axis_tlast,
    output logic m_axis_tvalid,
    input logic m_axis_tready
);
  localparam int HEADER_WORDS = 4;
  localparam logic [1:0] RECEIVE = 0, ACCUMULATE = 1, REQUANTISE = 2, SEND = 3;

  logic [31:0] packet[0:WORDS-1];
  logic [1:0] state;
  int received;
  logic [7:0] row, column, filter, tap_row, tap_column, part;
  logic signed [47:0] sum;

  logic [7:0] height, width, parts, filters;
  logic [7:0] kernel_height, kernel_width, row_stride, column_stride;
  logic [7:0] row_dilation, column_dilation, top, left, rows, columns;

  // A position in the padding above or to the left wraps round to a large one.
  wire [31:0] y = row * row_stride + tap_row * row_dilation - top;
  wire [31:0] x = column * column_stride + tap_column * column_dilation - left;
`ifdef BUG
  wire is_inside = y < height && (x < width || (x == width && y + 1 < height));  // One too far.
`else
  wire is_inside = y < height && x < width;
`endif

  wire [31:0] weights_base = HEADER_WORDS + 2 * filters;
  wire [31:0] image_base = weights_base + filters * kernel_height * kernel_width * parts;
  wire [31:0] tap = (filter * kernel_height + tap_row) * kernel_width + tap_column;
  wire [31:0] weights = packet[weights_base+tap*parts+part];
  wire [31:0] codes = packet[image_base+(y*width+x)*parts+part];
  wire [31:0] bias = packet[HEADER_WORDS+2*filter];
  wire [31:0] scale = packet[HEADER_WORDS+2*filter+1];

  wire ends_parts = part == parts - 1;
  wire ends_tap_row = ends_parts && tap_column == kernel_width - 1;
  wire ends_taps = ends_tap_row && tap_row == kernel_height - 1;
  wire ends_pixel = filter == filters - 1;
  wire ends_row = ends_pixel && column == columns - 1;

  function automatic logic signed [47:0] dot(input logic [31:0] a, input logic [31:0] b);
    dot = 0;
    for (int i = 0; i < 4; i++) dot = dot + $signed(a[8*i+:8]) * $signed(b[8*i+:8]);
  endfunction

  // Rounds to even, and saturates.
  function automatic logic [7:0] requantised(input logic signed [47:0] value,
                                             input logic signed [24:0] multiplier,
                                             input logic [6:0] shift);
    logic signed [127:0] product, whole, twice_the_rest, unit;
    product = value * multiplier;
    whole = product >>> shift;
    twice_the_rest = (product - (whole <<< shift)) <<< 1;
    unit = 128'sd1 <<< shift;
    if (twice_the_rest > unit || (twice_the_rest == unit && whole[0])) whole = whole + 1;
    requantised = whole > 127 ? 8'h7f : whole < -128 ? 8'h80 : whole[7:0];
  endfunction

  assign s_axis_tready = state == RECEIVE;
  assign m_axis_tvalid = state == SEND;

  always @(posedge aclk) begin
    case (state)
      RECEIVE:
      if (s_axis_tvalid) begin
        case (received)
          0: {filters, parts, width, height} <= s_axis_tdata;
          1: {column_stride, row_stride, kernel_width, kernel_height} <= s_axis_tdata;
          2: {left, top, column_dilation, row_dilation} <= s_axis_tdata;
          3: {columns, rows} <= s_axis_tdata[15:0];
          default: packet[received] <= s_axis_tdata;
        endcase
        received <= s_axis_tlast ? 0 : received + 1;
        if (s_axis_tlast) state <= ACCUMULATE;
      end
      ACCUMULATE: begin
        if (is_inside) sum <= sum + dot(codes, weights);
        part <= ends_parts ? 0 : part + 1;
        if (ends_parts) tap_column <= ends_tap_row ? 0 : tap_column + 1;
        if (ends_tap_row) tap_row <= ends_taps ? 0 : tap_row + 1;
        if (ends_taps) state <= REQUANTISE;
      end
      REQUANTISE: begin
        m_axis_tdata[8*filter[1:0]+:8] <=
            requantised(sum + $signed(bias), scale[24:0], scale[31:25]);
        m_axis_tlast <= ends_row && row == rows - 1;
        sum <= 0;
        filter <= ends_pixel ? 0 : filter + 1;
        if (ends_pixel) column <= ends_row ? 0 : column + 1;
        if (ends_row) row <= row == rows - 1 ? 0 : row + 1;
        state <= ends_pixel || filter[1:0] == 3 ? SEND : ACCUMULATE;
      end
      SEND:
      if (m_axis_tready) begin
        m_axis_tdata <= 0;
        state <= m_axis_tlast ? RECEIVE : ACCUMULATE;
      end
    endcase
    if (!aresetn) begin
      state <= RECEIVE;
      received <= 0;
      sum <= 0;
      m_axis_tdata <= 0;
      {row, column, filter, tap_row, tap_column, part} <= 0;
    end
  end
endmodule
