// Runs the exported case in the current folder: a 2-D convolution on mac_unit, or an int8 function
// on a lookup table. It skips any other case. docs/devices.md describes the files.
module bench;
  localparam int Bytes = 1 << 22;
  localparam int Words = 1 << 16;
  typedef enum int {X, W, B, Y} tensor_t;

  // Each tensor's image as bytes (--word-bits 8), and the stem of its files.
  logic [7:0] memory[4][Bytes];
  logic [7:0] file_bytes[Bytes];
  string stem[4];
  int shape[4][4], element_bytes[4], row_bytes[4];
  logic [63:0] multipliers[Words], shifts[Words], results[256];

  logic clock = 0, load;
  shortint x, w;
  longint bias, multiplier, result, cycles = 0;
  int shift, bits;
  mac_unit unit (.*);

  // case.args holds the case's numbers as plusargs.
  function automatic int number(string key, int absent = 0);
    int value;
    return $value$plusargs({key, "=%d"}, value) != 0 ? value : absent;
  endfunction

  function automatic string text(string key);
    string value;
    return $value$plusargs({key, "=%s"}, value) != 0 ? value : "";
  endfunction

  function automatic int item(string key, int index, int absent);
    return number($sformatf("%s.%0d", key, index), absent);
  endfunction

  function automatic void open_tensor(tensor_t t, string name);
    string dtype = text({name, ".dtype"});
    int rank = number({name, ".shape.count"});
    stem[t] = name;
    element_bytes[t] = dtype == "int8" ? 1 : dtype == "int16" ? 2 : 4;
    row_bytes[t] = number({name, ".row_bytes"});
    // Any axes before the last four are folded into the first.
    shape[t] = '{1, 1, 1, 1};
    for (int axis = 0; axis < rank; axis++) begin
      int place = axis + 4 > rank ? axis + 4 - rank : 0;
      shape[t][place] *= item({name, ".shape"}, axis, 1);
    end
  endfunction

  function automatic void load_tensor(tensor_t t);
    int words = number({stem[t], ".words"});
    if (words > 0) $readmemh({stem[t], ".hex"}, file_bytes, 0, words - 1);
    for (int i = 0; i < words; i++) memory[t][i] = file_bytes[i];
  endfunction

  function automatic int address(tensor_t t, int n, int c, int row, int column);
    return ((n * shape[t][1] + c) * shape[t][2] + row) * row_bytes[t] + column * element_bytes[t];
  endfunction

  function automatic longint read(tensor_t t, int at);
    longint value = longint'(signed'(memory[t][at+element_bytes[t]-1]));
    for (int i = element_bytes[t] - 2; i >= 0; i--) value = {value[55:0], memory[t][at+i]};
    return value;
  endfunction

  function automatic void write(int at, longint value);
    for (int i = 0; i < element_bytes[Y]; i++) memory[Y][at+i] = value[8*i+:8];
  endfunction

  task automatic tick();
    #1 clock = 1;
    #1 clock = 0;
    cycles++;
  endtask

  int stride[2], dilation[2], pad[2];

  task automatic convolve_at(int n, int filter, int row, int column, int group);
    load = 1;
    bias = stem[B] == "" ? 0 : read(B, address(B, 0, 0, 0, filter));
    tick();
    load = 0;
    for (int tap = 0; tap < shape[W][1] * shape[W][2] * shape[W][3]; tap++) begin
      int c = tap / shape[W][3] / shape[W][2];
      int i = tap / shape[W][3] % shape[W][2];
      int j = tap % shape[W][3];
      int r = row * stride[0] + i * dilation[0] - pad[0];
      int s = column * stride[1] + j * dilation[1] - pad[1];
      bit padding = r < 0 || r >= shape[X][2] || s < 0 || s >= shape[X][3];
      x = padding ? 0 : shortint'(read(X, address(X, n, group * shape[W][1] + c, r, s)));
      w = shortint'(read(W, address(W, filter, c, i, j)));
      tick();
    end
    write(address(Y, n, filter, row, column), result);
  endtask

  task automatic convolve();
    int filters_per_group = shape[Y][1] / number("node_0.group", 1);
    for (int axis = 0; axis < 2; axis++) begin
      stride[axis] = item("node_0.strides", axis, 1);
      dilation[axis] = item("node_0.dilations", axis, 1);
      pad[axis] = item("node_0.pads", axis, 0);
    end
    $readmemh("node_0_multipliers.hex", multipliers, 0, shape[Y][1] - 1);
    $readmemh("node_0_shifts.hex", shifts, 0, shape[Y][1] - 1);
    bits = 8 * element_bytes[Y];
    for (int n = 0; n < shape[Y][0]; n++)
      for (int filter = 0; filter < shape[Y][1]; filter++) begin
        multiplier = multipliers[filter];
        shift = int'(shifts[filter]);
        for (int i = 0; i < shape[Y][2] * shape[Y][3]; i++)
          convolve_at(n, filter, i / shape[Y][3], i % shape[Y][3], filter / filters_per_group);
      end
  endtask

  task automatic look_up();
    $readmemh("node_0_table.hex", results);
    for (int i = 0; i < shape[X][0] * shape[X][1] * shape[X][2] * shape[X][3]; i++) begin
      int row = i / shape[X][3];
      int column = i % shape[X][3];
      longint code = read(X, address(X, 0, 0, row, column));
      write(address(Y, 0, 0, row, column), results[8'(code+128)]);
      tick();
    end
  endtask

  function automatic bit is_convolution();
    string auto_pad = text("node_0.auto_pad");
    return text("node_0.op") == "Conv" && number("input_0.shape.count") == 4 &&
        number("node_0_multipliers.words") > 0 && auto_pad.substr(0, 3) != "SAME";
  endfunction

  function automatic bit is_table();
    return number("node_0_table.words") > 0 && text("input_0.dtype") == "int8";
  endfunction

  initial begin
    int file, words;
    bit fits;
    file  = $fopen("result.json", "w");
    words = number("output_0.words");
    fits  = number("nodes") == 1 && words <= Bytes;
    if (number("output_0.word_bits", 8) != 8) $fatal(1, "export with --word-bits 8");
    for (int t = X; t < Y; t++) begin
      open_tensor(tensor_t'(t), text($sformatf("node_0.operand.%0d", t)));
      fits &= number({stem[t], ".words"}) <= Bytes;
    end
    open_tensor(Y, "output_0");
    if (fits && (is_convolution() || is_table())) begin
      for (int t = X; t < Y; t++) load_tensor(tensor_t'(t));
      for (int i = 0; i < words; i++) memory[Y][i] = 0;
      if (is_table()) look_up();
      else convolve();
      for (int i = 0; i < words; i++) file_bytes[i] = memory[Y][i];
      $writememh("actual_0.hex", file_bytes, 0, words - 1);
      $fdisplay(file, "{\"placed\": \"native\", \"cycles\": %0d}", cycles);
    end else begin
      $fdisplay(file, "{\"placed\": \"skipped\", \"message\": \"the bench has no such unit\"}");
    end
    $fclose(file);
    $finish;
  end
endmodule
