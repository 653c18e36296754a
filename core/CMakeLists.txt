set_property(SOURCE version.cpp PROPERTY COMPILE_DEFINITIONS OPSWEEP_VERSION="${PROJECT_VERSION}")
opsweep_library(core USES fmt::fmt nlohmann_json::nlohmann_json
                PRIVATE external::onnx_proto protobuf::libprotobuf external::xxhash)
target_include_directories(opsweep_core SYSTEM PRIVATE "${OPSWEEP_FLATBUFFERS_HEADERS}")
target_compile_definitions(opsweep_core PRIVATE ONNX_ML=1 ONNX_NAMESPACE=onnx)
