# Eigen chooses its instructions as it is compiled, so algebra.cpp is built for each set. Every
# build has Eigen in a namespace of its own, or the linker would mix their functions.
target_link_libraries(${library} PRIVATE Eigen3::Eigen)

set(instruction_sets portable)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND instruction_sets avx2 avx512)
  set(avx2_options -mavx2 -mfma)
  set(avx512_options -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
endif()
foreach(set IN LISTS instruction_sets)
  set(objects opsweep_${set}_algebra)
  add_library(${objects} OBJECT "${CMAKE_CURRENT_LIST_DIR}/algebra.cpp")
  target_link_libraries(${objects} PRIVATE Eigen3::Eigen)
  target_include_directories(${objects} PRIVATE "${PROJECT_BINARY_DIR}/include/reference_ops")
  # No estimate's bits reach a result, so these alone may use fused multiply-adds. Eigen's fast
  # square root is not exact, and g++ 12 warns of its own intrinsics.
  target_compile_options(${objects} PRIVATE ${${set}_options} -ffp-contract=fast -Wno-uninitialized)
  target_compile_definitions(${objects} PRIVATE OPSWEEP_ALGEBRA=${set}_algebra Eigen=${set}_eigen
                             EIGEN_FAST_MATH=0)
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:${objects}>)
endforeach()
