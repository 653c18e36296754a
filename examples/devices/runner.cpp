// A device in C++. Copy this file and opsweep_device.h to the board, and replace the loop with
// calls to your own runtime.
//
//   g++ -std=c++17 -O2 runner.cpp -o runner
//   opsweep run --target examples/devices/board.toml --device 'exec:ssh board ./runner'

#include <algorithm>
#include <cmath>

#include "opsweep_device.h"

int main() {
  return opsweep::serve({"example board", /*max_copies=*/1}, [](const opsweep::Case& test) {
    // test.model is an ONNX file, which holds the attributes and the constants. Load it where
    // test.inference is 0, and keep it for the inferences that follow.
    if ((test.op != "Relu" && test.op != "Tanh") || test.inputs.at(0).dtype != "float32") {
      return opsweep::Result{opsweep::Placed::refused, {}, "only Relu and Tanh, in float32"};
    }
    std::vector<float> values = test.inputs[0].values<float>();
    for (float& value : values) {
      value = test.op == "Relu" ? std::max(value, 0.0F) : std::tanh(value);
    }
    return opsweep::Result{opsweep::Placed::native,
                           {opsweep::Tensor::of("float32", test.inputs[0].shape, values)}};
  });
}
