#include "core/ops/vendor_layer.h"

#include <numeric>

namespace opsweep {

bool define_vendor_layer(std::string_view domain, const std::string& type, int since, Operator op,
                         const Expansion& expansion) {
  op.domain = domain;
  const std::string name = OperatorName{op.domain, type}.key();
  op.versions = {since};
  if (op.family.empty()) {
    op.family = name;
  }
  if (op.operands.empty()) {
    op.operands = {{"input"}};
  }
  if (op.types.empty()) {
    op.types = {{types::ieee}};
  }
  if (!op.infer) {
    op.infer = infer_from_parts;
  }
  if (expansion) {
    expansions().add({{name, expansion}});
  }
  return operators().add({{name, std::move(op)}});
}

std::string add_slice(Parts& parts, const std::string& input, size_t axis, int64_t first,
                      int64_t last) {
  return parts.add("Slice", {input, parts.list({first}), parts.list({last}),
                             parts.list({static_cast<int64_t>(axis)})});
}

std::string add_reduction(Parts& parts, const std::string& op, const std::string& input,
                          size_t first, size_t last) {
  Integers axes(last - first);
  std::iota(axes.begin(), axes.end(), first);
  return parts.add_with_list(op, input, "axes", axes);
}

std::string add_affine(Parts& parts, std::string input, double scale, double shift) {
  if (scale != 1) {
    input = parts.add("Mul", {input, parts.scalar(scale)});
  }
  return shift == 0 ? input : parts.add("Add", {input, parts.scalar(shift)});
}

}  // namespace opsweep
