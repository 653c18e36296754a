#include "core/formats/onnx_sparse.h"

#include "core/error.h"
#include "core/formats/onnx_tensor.h"
#include "core/sparse.h"

namespace opsweep {
namespace {

Shape dense_shape(const onnx::SparseTensorProto& sparse) {
  return {sparse.dims().begin(), sparse.dims().end()};
}

/// Names the tensor in any InputError of the action.
template <class Action>
void for_each_sparse(const onnx::GraphProto& proto, const Action& action) {
  for (const onnx::SparseTensorProto& sparse : proto.sparse_initializer()) {
    try {
      action(sparse);
    } catch (const InputError& error) {
      throw InputError("sparse initializer '{}': {}", sparse.values().name(), error.what());
    }
  }
}

void count_sparse_bytes(const onnx::GraphProto& proto, int64_t& bytes) {
  for_each_sparse(proto, [&](const onnx::SparseTensorProto& sparse) {
    bytes += TensorType{type_of(sparse.values()).dtype, dense_shape(sparse)}.bytes();
    if (bytes > most_sparse_bytes) {
      throw InputError("it brings the model's sparse tensors to {} bytes, above the limit of {}",
                       bytes, most_sparse_bytes);
    }
  });
  for (const onnx::NodeProto& node : proto.node()) {
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      count_sparse_bytes(attribute.g(), bytes);
    }
  }
}

}  // namespace

void read_sparse_initializers(const onnx::GraphProto& proto,
                              const std::filesystem::path& model_path, Graph& graph) {
  for_each_sparse(proto, [&](const onnx::SparseTensorProto& sparse) {
    const std::string& name = sparse.values().name();
    if (name.empty() || graph.values.contains(name)) {
      throw InputError("it needs a name that no other initializer has");
    }
    // One without values may leave its indices out.
    const Tensor indices = sparse.has_indices() ? read_tensor(sparse.indices(), model_path)
                                                : Tensor({DType::int64, {0}});
    const Tensor dense =
        densified(read_tensor(sparse.values(), model_path), indices, dense_shape(sparse));
    graph.values[name] = {dense.type(), true, dense};
  });
}

void check_sparse_size(const onnx::GraphProto& proto) {
  int64_t bytes = 0;
  count_sparse_bytes(proto, bytes);
}

}  // namespace opsweep
