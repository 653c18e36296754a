# Only ONNX's protobuf messages are used: its own shape inference is wrong on newer opsets.
find_library(OPSWEEP_ONNX_PROTO onnx_proto REQUIRED)

pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

set_property(SOURCE version.cpp PROPERTY COMPILE_DEFINITIONS OPSWEEP_VERSION="${PROJECT_VERSION}")
opsweep_library(core USES fmt::fmt nlohmann_json::nlohmann_json
                PRIVATE "${OPSWEEP_ONNX_PROTO}" protobuf::libprotobuf PkgConfig::xxhash)
target_compile_definitions(opsweep_core PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
