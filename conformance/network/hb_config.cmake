find_package(yaml-cpp REQUIRED)
target_link_libraries(${library} PRIVATE yaml-cpp)
