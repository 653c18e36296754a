#include "core/ops/caffe/layer.h"

namespace opsweep::caffe {

Registry<Layer>& layers() {
  static Registry<Layer> registry;
  return registry;
}

bool define(const std::string& type, Layer layer, Operator op, const Expansion& expansion) {
  return layers().add({{type, std::move(layer)}}) &&
         define_vendor_layer(domains::caffe, type, opset, std::move(op), expansion);
}

}  // namespace opsweep::caffe
