// opsweep's cases and references for a SystemVerilog bench, over DPI-C. Link libopsweep_dpi.so:
// `opsweep paths` says where both are. The classes need no UVM, and work inside its components.
//
//   opsweep_run run = new("x5");
//   run.set("ops", "Add");
//   for (opsweep_case c = run.draw(); c != null; c = run.draw()) begin
//     ...                           // drive c.node.inputs, and put what comes into c.outputs
//     void'(c.check());
//   end
//   if (!run.finish()) $fatal(1);
//
// A mistake in using it is a $fatal that says what was wrong.

/* verilator lint_off DECLFILENAME */
/* verilator lint_off UNUSEDSIGNAL */
package opsweep_pkg;
  import "DPI-C" function string opsweep_dpi_error();
  import "DPI-C" function int opsweep_dpi_failed();
  import "DPI-C" function chandle opsweep_dpi_open(string target);
  import "DPI-C" function void opsweep_dpi_set(chandle run, string key, string value);
  import "DPI-C" function chandle opsweep_dpi_draw(chandle run);
  import "DPI-C" function int opsweep_dpi_finish(chandle run);
  import "DPI-C" function chandle opsweep_dpi_variant(chandle test);
  import "DPI-C" function void opsweep_dpi_release(chandle test);
  import "DPI-C" function string opsweep_dpi_id(chandle test);
  import "DPI-C" function void opsweep_dpi_case(
      chandle test, output int nodes, output int subject, output int outputs);
  import "DPI-C" function chandle opsweep_dpi_output(chandle test, int index);
  import "DPI-C" function chandle opsweep_dpi_expected(chandle test, int index);
  import "DPI-C" function void opsweep_dpi_check(chandle test, longint cycles);
  import "DPI-C" function void opsweep_dpi_skip(chandle test, string why);
  import "DPI-C" function void opsweep_dpi_fail(chandle test, string why);
  import "DPI-C" function string opsweep_dpi_verdict(chandle test);
  import "DPI-C" function string opsweep_dpi_message(chandle test);
  import "DPI-C" function string opsweep_dpi_pattern(chandle test);
  import "DPI-C" function string opsweep_dpi_node(
      chandle test, int node, output int inputs, output int outputs);
  import "DPI-C" function chandle opsweep_dpi_operand(
      chandle test, int node, int is_output, int index);
  import "DPI-C" function int opsweep_dpi_count(chandle test, int node, string name);
  import "DPI-C" function longint opsweep_dpi_integer(
      chandle test, int node, string name, int index);
  import "DPI-C" function real opsweep_dpi_real(chandle test, int node, string name, int index);
  import "DPI-C" function string opsweep_dpi_text(chandle test, int node, string name);
  import "DPI-C" function string opsweep_dpi_tensor(
      chandle tensor, output int rank, output int words, output int word_bytes,
      output int zero_point, output int scales);
  import "DPI-C" function int opsweep_dpi_size(chandle tensor, int axis);
  import "DPI-C" function real opsweep_dpi_scale(chandle tensor, int index);
  import "DPI-C" function longint opsweep_dpi_get(chandle tensor, int index);
  import "DPI-C" function void opsweep_dpi_put(chandle tensor, int index, longint value);
  import "DPI-C" function longint opsweep_dpi_word(chandle tensor, int index, int part);
  import "DPI-C" function void opsweep_dpi_put_word(
      chandle tensor, int index, int part, longint value);

  function automatic void opsweep_stop_on_error();
    if (opsweep_dpi_failed() != 0) begin
      string error = opsweep_dpi_error();
      $fatal(1, "opsweep: %s", error);
    end
  endfunction

  // A tensor as it lies in the design's memory. Elements are numbered in the order of `shape`.
  class opsweep_tensor;
    string dtype;
    int shape[$];
    int elements;
    int words;
    int word_bits;
    int zero_point;
    // 0 if it is not quantised, 1, or one for each channel.
    int scales;

    local chandle handle;

    function void attach(chandle tensor);
      int rank, word_count, word_bytes, zero, scale_count;
      handle = tensor;
      dtype = opsweep_dpi_tensor(handle, rank, word_count, word_bytes, zero, scale_count);
      opsweep_stop_on_error();
      words = word_count;
      word_bits = 8 * word_bytes;
      zero_point = zero;
      scales = scale_count;
      elements = 1;
      for (int axis = 0; axis < rank; axis++) begin
        int size = opsweep_dpi_size(handle, axis);
        shape.push_back(size);
        elements *= size;
      end
    endfunction

    function real scale(int index = 0);
      real value = opsweep_dpi_scale(handle, index);
      opsweep_stop_on_error();
      return value;
    endfunction

    // An integer's value, or a float's bits.
    function longint get(int index);
      longint value = opsweep_dpi_get(handle, index);
      opsweep_stop_on_error();
      return value;
    endfunction

    // A word of more than 64 bits comes in parts, the lowest first.
    function bit [63:0] word(int index, int part = 0);
      longint value = opsweep_dpi_word(handle, index, part);
      opsweep_stop_on_error();
      return value;
    endfunction

    // What has an X or a Z is not written, and an element that is never written fails its case.
    function void put(int index, logic signed [63:0] value);
      if (!$isunknown(value)) opsweep_dpi_put(handle, index, value);
      opsweep_stop_on_error();
    endfunction

    function void put_word(int index, logic [63:0] value, int part = 0);
      if (!$isunknown(value)) opsweep_dpi_put_word(handle, index, part, value);
      opsweep_stop_on_error();
    endfunction

    function void detach();
      handle = null;
    endfunction
  endclass

  // One operator of a case. An optional operand that is absent is null.
  class opsweep_node;
    string op;
    opsweep_tensor inputs[$];
    opsweep_tensor outputs[$];

    local chandle handle;
    local int number;

    function void attach(chandle test, int index);
      int input_count, output_count;
      handle = test;
      number = index;
      op = opsweep_dpi_node(test, index, input_count, output_count);
      for (int i = 0; i < input_count + output_count; i++) begin
        bit is_output = i >= input_count;
        chandle operand =
            opsweep_dpi_operand(test, index, int'(is_output), is_output ? i - input_count : i);
        opsweep_tensor tensor = null;
        if (operand != null) begin
          tensor = new();
          tensor.attach(operand);
        end
        if (is_output) outputs.push_back(tensor);
        else inputs.push_back(tensor);
      end
    endfunction

    // These four take the name of an attribute, such as "strides", or of a list that a compiler
    // derives, such as "multipliers". The count is -1 if the node has neither.
    function int count(string name);
      int value = opsweep_dpi_count(handle, number, name);
      opsweep_stop_on_error();
      return value;
    endfunction

    function longint get_integer(string name, int index = 0);
      longint value = opsweep_dpi_integer(handle, number, name, index);
      opsweep_stop_on_error();
      return value;
    endfunction

    function real get_real(string name, int index = 0);
      real value = opsweep_dpi_real(handle, number, name, index);
      opsweep_stop_on_error();
      return value;
    endfunction

    function string get_text(string name);
      string value = opsweep_dpi_text(handle, number, name);
      opsweep_stop_on_error();
      return value;
    endfunction

    function void detach();
      opsweep_tensor tensor;
      handle = null;
      for (int i = 0; i < inputs.size() + outputs.size(); i++) begin
        if (i < inputs.size()) tensor = inputs[i];
        else tensor = outputs[i-inputs.size()];
        if (tensor != null) tensor.detach();
      end
    endfunction
  endclass

  // A drawn case takes one of check, skip and fail. Any number may be out at once.
  class opsweep_case;
    string id;
    opsweep_node nodes[$];
    // The one under test. Most cases have no other.
    opsweep_node node;
    // For what the design gives.
    opsweep_tensor outputs[$];
    // Once it has its result: "pass", "fail" or "skipped", why, and what the errors have in common.
    string verdict;
    string message;
    string pattern;

    local chandle handle;
    local opsweep_tensor lent[$];

    function void attach(chandle test);
      int node_count, subject, output_count;
      handle = test;
      id = opsweep_dpi_id(test);
      opsweep_dpi_case(test, node_count, subject, output_count);
      opsweep_stop_on_error();
      for (int i = 0; i < node_count; i++) begin
        opsweep_node each = new();
        each.attach(test, i);
        nodes.push_back(each);
      end
      node = nodes[subject];
      for (int i = 0; i < output_count; i++) begin
        chandle tensor = opsweep_dpi_output(test, i);
        opsweep_tensor each = lend(tensor);
        outputs.push_back(each);
      end
    endfunction

    // Runs the reference now, on the operands as they are.
    function opsweep_tensor expected(int index = 0);
      chandle tensor = opsweep_dpi_expected(handle, index);
      opsweep_stop_on_error();
      return lend(tensor);
    endfunction

    // A copy whose operands take `put`, for stimulus of your own. It is no case of the run, so
    // compare with its `expected` yourself.
    function opsweep_case variant();
      opsweep_case copy = new();
      chandle test = opsweep_dpi_variant(handle);
      opsweep_stop_on_error();
      copy.attach(test);
      return copy;
    endfunction

    // Judges the outputs, and returns 0 if the case fails.
    function bit check(longint cycles = -1);
      opsweep_dpi_check(handle, cycles);
      read_result();
      return verdict != "fail";
    endfunction

    // The design is not meant for this case, which is then no evidence.
    function void skip(string why);
      opsweep_dpi_skip(handle, why);
      read_result();
    endfunction

    // The design gave nothing to judge: it hung, say, or broke its protocol.
    function void fail(string why);
      opsweep_dpi_fail(handle, why);
      read_result();
    endfunction

    // Frees its tensors, which the simulator's garbage collector cannot. Its texts stay.
    function void free();
      opsweep_node each;
      opsweep_tensor tensor;
      for (int i = 0; i < nodes.size(); i++) begin
        each = nodes[i];
        each.detach();
      end
      for (int i = 0; i < lent.size(); i++) begin
        tensor = lent[i];
        tensor.detach();
      end
      opsweep_dpi_release(handle);
      handle = null;
    endfunction

    local function opsweep_tensor lend(chandle handle_of_tensor);
      opsweep_tensor tensor = new();
      tensor.attach(handle_of_tensor);
      lent.push_back(tensor);
      return tensor;
    endfunction

    local function void read_result();
      opsweep_stop_on_error();
      verdict = opsweep_dpi_verdict(handle);
      message = opsweep_dpi_message(handle);
      pattern = opsweep_dpi_pattern(handle);
    endfunction
  endclass

  class opsweep_run;
    local chandle handle;

    // A built-in target, or the path of a target file.
    function new(string target);
      handle = opsweep_dpi_open(target);
    endfunction

    // Before the first draw. The manual lists the keys.
    function void set(string key, string value);
      opsweep_dpi_set(handle, key, value);
      opsweep_stop_on_error();
    endfunction

    // The next case, or null.
    function opsweep_case draw();
      opsweep_case drawn = null;
      chandle test = opsweep_dpi_draw(handle);
      opsweep_stop_on_error();
      if (test != null) begin
        drawn = new();
        drawn.attach(test);
      end
      return drawn;
    endfunction

    // Writes the run's reports, prints its headline, and returns 0 if it failed. It does if cases
    // are still unanswered or undrawn.
    function bit finish();
      int passed = opsweep_dpi_finish(handle);
      opsweep_stop_on_error();
      return passed != 0;
    endfunction
  endclass
endpackage
