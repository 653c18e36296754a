#pragma once

#include "conformance/cases/case.h"
#include "vectors/memory_image.h"

namespace opsweep {

/// A tensor as it lies in a design's memory.
struct BenchTensor {
  std::string name;
  /// Its shape and the axis of its scales are those of the layout.
  TensorType type;
  bool is_constant = false;
  int64_t word_bytes = 1;
  int64_t row_bytes = 0;
  int64_t image_bytes = 0;
  /// Unset for a result, which is the design's to give.
  std::optional<std::string> image;

  /// Where an element begins in the image. Throws InputError if there is no such element.
  int64_t offset_of(int64_t index) const;
};

BenchTensor lay_out(const std::string& name, const Value& value, const MemoryLayout& layout);

/// The inputs and constants of a case hold data here, and nothing else does.
Graph graph_with_inputs(const Case& test);

}  // namespace opsweep
