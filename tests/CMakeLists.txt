# Each folder here with a CMakeLists.txt is one suite. A test that cannot run exits 77 and shows as
# skipped.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(TEST_ENVIRONMENT REAPCHECK_BUILD=${PROJECT_BINARY_DIR} PYTHONDONTWRITEBYTECODE=1
                     PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support)

# add_suite_test(NAME COMMAND word... [LABELS label...] [TIMEOUT seconds])
#
# README.md says what each label means.
function(add_suite_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TIMEOUT" "COMMAND;LABELS")
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 900)
  endif()
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${arg_TIMEOUT}
                       LABELS "${arg_LABELS}" ENVIRONMENT "${TEST_ENVIRONMENT}")
  if("engine" IN_LIST arg_LABELS)
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK engine)
  endif()
endfunction()

# add_cmocka_test(NAME SOURCES file... [LIBRARIES target...] [LABELS label...])
function(add_cmocka_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;LABELS")
  add_executable(test-${name} ${arg_SOURCES})
  target_include_directories(test-${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test-${name} PRIVATE ${arg_LIBRARIES} PkgConfig::CMOCKA)
  add_suite_test(${name} COMMAND test-${name} LABELS cmocka ${arg_LABELS})
endfunction()

# add_python_test(NAME FILE [LABELS label...] [TIMEOUT seconds])
function(add_python_test name file)
  add_suite_test(${name} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${ARGN})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
