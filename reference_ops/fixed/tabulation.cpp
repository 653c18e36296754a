#include "reference_ops/fixed/tabulation.h"

#include <algorithm>

namespace opsweep {
namespace {

constexpr int64_t byte_values = 256;

bool holds_byte_codes(const TensorType& type) {
  return bits_of(type.dtype) == 8 && type.quantisation && !type.quantisation->per_channel();
}

/// The type, with all its elements along its last axis.
TensorType with_length(TensorType type, int64_t length) {
  std::ranges::fill(type.shape, 1);
  type.shape.back() = length;
  return type;
}

/// Element i holds the byte i >> shift.
Tensor counting(const TensorType& like, int64_t length, int shift) {
  Tensor codes(with_length(like, length));
  for (int64_t i = 0; i < length; ++i) {
    codes.data<uint8_t>()[i] = static_cast<uint8_t>(i >> shift);
  }
  return codes;
}

template <class IndexOf>
void look_up_all(const Tensor& table, Tensor& output, IndexOf index_of) {
  const auto* entries = table.data<uint8_t>();
  auto* results = output.data<uint8_t>();
  for (int64_t i = 0, count = output.size(); i < count; ++i) {
    results[i] = entries[index_of(i)];
  }
}

/// The one or two inputs that have a code for each result, if any other input is a single value.
std::vector<std::string> varying_inputs(const NodeView& node) {
  const std::string& family = node.op().family;
  const bool is_elementwise = family == "unary" || family == "binary" || family == "clip";
  if (!is_elementwise || node.node().outputs.size() != 1 || !holds_byte_codes(node.output())) {
    return {};
  }
  std::vector<std::string> names;
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (!node.has_input(i) || node.input(i).elements() == 1) {
      continue;
    }
    if (node.shape(i) != node.output().shape || !holds_byte_codes(node.input(i))) {
      return {};
    }
    if (std::ranges::count(names, node.node().inputs[i]) == 0) {
      names.push_back(node.node().inputs[i]);
    }
  }
  return names;
}

}  // namespace

Tensor tabulated(const Tensor& codes, const std::function<Tensor(const Tensor&)>& function) {
  if (codes.size() <= byte_values || !holds_byte_codes(codes.type())) {
    return function(codes);
  }
  const Tensor table = function(counting(codes.type(), byte_values, 0));
  if (size_of(table.dtype()) != 1) {
    return function(codes);
  }
  Tensor results({table.dtype(), codes.shape(), table.type().quantisation});
  look_up_all(table, results, [bytes = codes.data<uint8_t>()](int64_t i) { return bytes[i]; });
  return results;
}

void run_tabulated(const FixedKernel& kernel, const NodeView& node, const Arithmetic& arithmetic,
                   Outputs out) {
  const std::vector<std::string> varying = varying_inputs(node);
  const bool has_pairs = varying.size() == 2;
  const int64_t entries = has_pairs ? byte_values * byte_values : byte_values;
  if ((varying.size() != 1 && !has_pairs) || out[0].size() <= entries) {
    kernel(node, arithmetic, out);
    return;
  }
  Graph small{.opset = node.opset()};
  for (const std::string& name : node.node().reads()) {
    small.values[name] = node.graph().value(name);
  }
  std::vector<const uint8_t*> bytes;
  for (const std::string& name : varying) {
    const Tensor& codes = node.graph().value(name).data.value();
    const Tensor all = counting(codes.type(), entries, bytes.empty() ? 0 : 8);
    small.value(name).type = all.type();
    small.value(name).data = all;
    bytes.push_back(codes.data<uint8_t>());
  }
  Tensor table(with_length(node.output(), entries));
  small.values[node.node().outputs[0]].type = table.type();
  kernel({small, node.node()}, arithmetic, {&table, 1});
  if (has_pairs) {
    look_up_all(table, out[0],
                [a = bytes[0], b = bytes[1]](int64_t i) { return a[i] | b[i] << 8; });
  } else {
    look_up_all(table, out[0], [a = bytes[0]](int64_t i) { return a[i]; });
  }
}

}  // namespace opsweep
