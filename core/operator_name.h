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

/// Two targets may define one name differently, so the key of a user's own operator ends in this
/// mark and a digest of its definition.
constexpr char definition_mark = '#';

/// An operator's key as users know it, without any such digest.
inline std::string public_name(const std::string& key) {
  return key.substr(0, key.find(definition_mark));
}

/// The parts of the key that nodes, targets and registries know an operator by: "Conv", or
/// "caffe.Pooling". It is for model files; other code asks the Operator for its `domain`.
struct OperatorName {
  std::string domain;
  std::string type;

  static OperatorName of(const std::string& key) {
    const size_t dot = key.rfind('.');
    return {dot == std::string::npos ? "" : key.substr(0, dot), public_name(key.substr(dot + 1))};
  }
  std::string key() const { return domain.empty() ? type : domain + "." + type; }
};

}  // namespace opsweep
