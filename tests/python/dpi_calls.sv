// Uses the parts of opsweep_pkg that examples/dpi does not.
module dpi_calls;
  import opsweep_pkg::*;

  // With words of 128 bits, which go in two parts.
  function automatic void copy_expected(opsweep_case test, int words_left_out);
    opsweep_tensor wanted = test.expected();
    opsweep_tensor result = test.outputs[0];
    for (int i = 0; i < 2 * (result.words - words_left_out); i++) begin
      result.put_word(i / 2, wanted.word(i / 2, i % 2), i % 2);
    end
  endfunction

  function automatic void require(bit holds, string what);
    if (!holds) $fatal(1, "wrong: %s", what);
  endfunction

  function automatic void look_at(opsweep_case test);
    opsweep_node node = test.node;
    opsweep_tensor codes = node.inputs[0];
    opsweep_tensor wanted = test.expected();
    int index = int'(codes.get(7)) + 128;
    require(node.op == "LeakyRelu" && node.get_real("alpha") > 0, "the node");
    require(codes.dtype == "int8" && codes.shape[3] == 3 && codes.word_bits == 128, "the type");
    require(codes.scales == 1 && codes.scale() > 0, "the scale");
    require(node.count("table") == 256 && node.count("strides") == -1, "the counts");
    require(node.get_integer("table", index) == wanted.get(7), "the table");
    if ($test$plusargs("wrong_input")) codes.put(0, 1);
  endfunction

  initial begin
    opsweep_run run;
    opsweep_case test;
    string out;
    run = new("x5");
    void'($value$plusargs("out=%s", out));
    run.set("out", out);
    run.set("ops", "LeakyRelu");
    run.set("grid.d2", "4,5,6,7");
    run.set("layout", "nhwc");
    run.set("word_bits", "128");
    if ($test$plusargs("wrong_key")) run.set("levle", "full");

    test = run.draw();
    look_at(test);
    copy_expected(test, 0);
    require(test.check(), "a right result");
    test = run.draw();
    copy_expected(test, 1);
    require(!test.check(), "a short result");
    test = run.draw();
    test.fail("it hung");
    test = run.draw();
    require(!run.finish(), "the run's status");
    $finish;
  end
endmodule
