cmake_minimum_required(VERSION 3.16)
project(reapcheck VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Finds the containers and sockets that a program leaks on its error paths")

option(REAPCHECK_WERROR "Treat warnings in src/ and harness/ as errors, and keep assertions" OFF)
set(REAPCHECK_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wstrict-prototypes)

# src/ and harness/ add these to their own targets.
set(PRODUCT_WARNINGS -Wconversion -Wshadow -Wmissing-prototypes -Wwrite-strings)
if(REAPCHECK_WERROR)
  list(APPEND PRODUCT_WARNINGS -Werror)
endif()

if(REAPCHECK_SANITIZE)
  add_compile_options(-fsanitize=${REAPCHECK_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${REAPCHECK_SANITIZE})
endif()

# Assertions are live in the builds that are for checking. In any other, a library must not abort.
if(REAPCHECK_WERROR OR REAPCHECK_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL Debug)
  add_compile_options(-UNDEBUG)
else()
  add_compile_options(-DNDEBUG)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(UV REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(DW REQUIRED libdw)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)

add_subdirectory(src)
add_subdirectory(harness)
add_subdirectory(ci/packaging)

# The tests are built by default only where what they need is present.
pkg_check_modules(CMOCKA QUIET cmocka)
find_package(Python3 QUIET COMPONENTS Interpreter)
if(CMOCKA_FOUND AND Python3_FOUND)
  set(can_test ON)
endif()
option(REAPCHECK_TESTS "Build the tests" ${can_test})
if(REAPCHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
