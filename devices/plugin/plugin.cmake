opsweep_publish("${CMAKE_CURRENT_LIST_DIR}/opsweep/plugin.h"
                "${CMAKE_CURRENT_LIST_DIR}/opsweep/plugin.hpp")
