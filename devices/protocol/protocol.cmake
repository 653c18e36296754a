set(generated "${CMAKE_CURRENT_BINARY_DIR}/protocol")
file(MAKE_DIRECTORY "${generated}")
add_custom_command(OUTPUT "${generated}/device.pb.cc" "${generated}/device.pb.h"
  COMMAND protobuf::protoc "--cpp_out=${generated}" -I "${CMAKE_CURRENT_LIST_DIR}" device.proto
  DEPENDS "${CMAKE_CURRENT_LIST_DIR}/device.proto")
target_sources(${library} PRIVATE "${generated}/device.pb.cc")
set_property(SOURCE "${generated}/device.pb.cc" APPEND PROPERTY COMPILE_OPTIONS -O1)
target_include_directories(${library} PRIVATE "${generated}")
target_link_libraries(${library} PRIVATE protobuf::libprotobuf)
install(FILES "${CMAKE_CURRENT_LIST_DIR}/device.proto" DESTINATION share/opsweep)
