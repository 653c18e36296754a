#pragma once

#include <string>
#include <string_view>

namespace opsweep {

/// The domains that have operators here. ONNX's own is the empty one.
namespace domains {
constexpr std::string_view caffe = "caffe";
constexpr std::string_view nnapi = "nnapi";
/// Vendors' operators that no model format has.
constexpr std::string_view own = "opsweep";
}  // namespace domains

/// The parts of the key that nodes, targets and registries know an operator by: "Conv", or
/// "caffe.Pooling". It is for model files; other code asks the Operator for its `domain`.
struct OperatorName {
  std::string domain;
  std::string type;

  static OperatorName of(const std::string& key) {
    const size_t dot = key.rfind('.');
    return {dot == std::string::npos ? "" : key.substr(0, dot), key.substr(dot + 1)};
  }
  std::string key() const { return domain.empty() ? type : domain + "." + type; }
};

}  // namespace opsweep
