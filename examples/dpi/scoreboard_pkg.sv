// The scoreboard, with the methods that a uvm_scoreboard's analysis ports would call.
/* verilator lint_off DECLFILENAME */
package scoreboard_pkg;
  import opsweep_pkg::*;

  class scoreboard;
    int own_mismatches = 0;

    local opsweep_case current;
    // Set for stimulus of our own, which the reference predicts on the spot.
    local opsweep_tensor predicted;
    local int words_seen;

    function void expect_case(opsweep_case drawn);
      current = drawn;
      predicted = null;
      words_seen = 0;
    endfunction

    function void expect_variant(opsweep_case variant);
      expect_case(variant);
      predicted = variant.expected();
    endfunction

    // The monitor saw a beat leave the design.
    function void write(logic [63:0] beat);
      opsweep_tensor result = current.outputs[0];
      if (predicted == null) begin
        result.put_word(words_seen, beat);
      end else if (beat !== predicted.word(words_seen)) begin
        own_mismatches++;
      end
      words_seen++;
    endfunction

    function bit is_complete();
      opsweep_tensor result = current.outputs[0];
      return words_seen == result.words;
    endfunction

    // If the design hung, some elements were never given, which fails the case.
    function void conclude(longint cycles);
      if (predicted != null) begin
        if (!is_complete()) own_mismatches++;
      end else if (!current.check(cycles)) begin
        $display("FAIL %s: %s", current.id, current.message);
      end
    endfunction
  endclass
endpackage
