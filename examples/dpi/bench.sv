// Draws the X5's int8 Add cases, streams each through the adder under random stalls, and then
// streams random codes of its own at the same scales.
module bench;
  import opsweep_pkg::*;
  import scoreboard_pkg::*;

  localparam int LANES = 8;
  localparam int MOST_CYCLES_FOR_A_BEAT = 50;

  logic clk = 0;
  logic reset = 1;
  logic signed [24:0] a_multiplier, b_multiplier;
  logic [5:0] shift;
  logic in_valid = 0, in_ready, out_valid, out_ready = 0;
  logic [8*LANES-1:0] a, b, sum;

  scoreboard board = new();

  residual_adder #(.LANES(LANES)) dut (.*);

  // Empty if the adder is meant for the case.
  function automatic string objection_to(opsweep_case test);
    opsweep_tensor left = test.node.inputs[0];
    opsweep_tensor right = test.node.inputs[1];
    opsweep_tensor result = test.outputs[0];
    if (test.nodes.size() > 1) return "the case has other nodes";
    if (left.dtype != "int8" || right.dtype != "int8" || result.dtype != "int8") return "not int8";
    if (left.elements != result.elements || right.elements != result.elements) begin
      return "it broadcasts";
    end
    return "";
  endfunction

  // Inputs change while the clock is low, and handshakes are read just before it rises.
  task automatic stream(opsweep_node node);
    opsweep_tensor left = node.inputs[0];
    opsweep_tensor right = node.inputs[1];
    int sent = 0;
    longint cycles = 0;
    a_multiplier = 25'(node.get_integer("aligned_multipliers", 0));
    b_multiplier = 25'(node.get_integer("aligned_multipliers", 1));
    shift = 6'(node.get_integer("shifts"));
    while (!board.is_complete() && cycles < MOST_CYCLES_FOR_A_BEAT * longint'(left.words)) begin
      bit is_taken;
      if (!in_valid && sent < left.words && $urandom_range(3) != 0) begin
        a = left.word(sent);
        b = right.word(sent);
        in_valid = 1;
        sent++;
      end
      out_ready = $urandom_range(3) != 0;
      #1 is_taken = in_valid && in_ready;
      if (out_valid && out_ready) board.write(sum);
      clk = 1;
      #1 clk = 0;
      if (is_taken) in_valid = 0;
      cycles++;
    end
    board.conclude(cycles);
  endtask

  task automatic stream_random_codes(opsweep_case test);
    opsweep_case variant = test.variant();
    for (int k = 0; k < 2; k++) begin
      opsweep_tensor operand = variant.node.inputs[k];
      for (int i = 0; i < operand.elements; i++) operand.put(i, 64'($urandom()));
    end
    board.expect_variant(variant);
    stream(variant.node);
    variant.free();
  endtask

  initial begin
    opsweep_run run;
    opsweep_case test;
    string text;
    bit passed;
    run = new("x5");
    run.set("name", "residual_adder");
    run.set("ops", "Add");
    run.set("filter", "Add/int8/*");
    run.set("word_bits", $sformatf("%0d", 8 * LANES));
    if ($value$plusargs("out=%s", text)) run.set("out", text);
    if ($value$plusargs("level=%s", text)) run.set("level", text);
    if ($value$plusargs("seed=%s", text)) run.set("seed", text);

    #1 clk = 1;
    #1 {clk, reset} = 0;
    for (test = run.draw(); test != null; test = run.draw()) begin
      text = objection_to(test);
      if (text != "") begin
        test.skip(text);
      end else begin
        board.expect_case(test);
        stream(test.node);
        stream_random_codes(test);
      end
      test.free();
    end

    passed = run.finish();
    $display("%0d beats of the bench's own stimulus are wrong", board.own_mismatches);
    if (!passed || board.own_mismatches > 0) $fatal(1, "the adder is wrong");
    $finish;
  end
endmodule
