# sandman and the harness have headers of the same names, so each side is compiled by itself.
add_library(fuzz_sandman OBJECT sandman.c)
target_link_libraries(fuzz_sandman PRIVATE sandman_objects)
add_library(fuzz_harness OBJECT files.c fuzz.c goroutines.c grpc.c recording.c requests.c stage.c)
target_link_libraries(fuzz_harness PUBLIC reapcheck_command)
set(parts fuzz_harness fuzz_sandman sandman_archive)

add_cmocka_test(fuzz-seeds SOURCES seeds.c LIBRARIES ${parts})
set_tests_properties(fuzz-seeds PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

# ci/fuzz builds this one, with clang.
if(REAPCHECK_SANITIZE MATCHES fuzzer-no-link)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE ${parts})
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
