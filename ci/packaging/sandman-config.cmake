# Gives sandman::sandman (the library) and sandman::cli (the command).
include("${CMAKE_CURRENT_LIST_DIR}/sandman-targets.cmake")
