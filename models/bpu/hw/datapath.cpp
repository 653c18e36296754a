#include "models/bpu/hw/datapath.h"

#include <algorithm>

namespace opsweep::bpu {
namespace {

template <class Action>
void with_element_type(int width, Action action) {
  switch (width) {
    case 1:
      return action(int8_t{});
    case 2:
      return action(int16_t{});
    case 4:
      return action(int32_t{});
    default:
      return action(int64_t{});
  }
}

}  // namespace

Lanes Datapath::read(Operand operand, int64_t count) {
  Lanes lanes;
  with_element_type(operand.width, [&]<class T>(T) {
    const std::span<const T> elements = records<T>(operand.address, count);
    lanes.assign(elements.begin(), elements.end());
  });
  return lanes;
}

uint32_t Datapath::pack(const Lanes& lanes, Operand operand, std::vector<std::byte>& result) {
  result.resize(lanes.size() * operand.width);
  with_element_type(operand.width, [&]<class T>(T) {
    std::copy(lanes.begin(), lanes.end(), reinterpret_cast<T*>(result.data()));
  });
  return operand.address;
}

}  // namespace opsweep::bpu
