# A sanitizer's runtime refers to functions that tests wrap, so the wrappers cannot be hidden.
set(CMAKE_C_VISIBILITY_PRESET default)

# wrap(TARGET FUNCTION...) sends the target's calls to its own __wrap_FUNCTION.
function(wrap target)
  foreach(function ${ARGN})
    target_link_options(${target} PRIVATE LINKER:--wrap=${function})
  endforeach()
endfunction()

add_library(sandman_fixture STATIC fixture.c scratch.c)
target_include_directories(sandman_fixture PUBLIC ..)
target_link_libraries(sandman_fixture PUBLIC sandman_archive reapcheck PkgConfig::CMOCKA)

foreach(suite locate options orphans parsers replies)
  add_cmocka_test(sandman-${suite} SOURCES test_${suite}.c LIBRARIES sandman_fixture)
endforeach()
foreach(suite bring_up deferred pass_through exec teardown)
  add_cmocka_test(sandman-${suite} SOURCES test_${suite}.c LIBRARIES sandman_fixture LABELS threads)
endforeach()
wrap(test-sandman-deferred pthread_create pthread_join)

add_cmocka_test(sandman-races SOURCES test_races.c gated.c LIBRARIES sandman_fixture LABELS threads)
add_cmocka_test(sandman-manager SOURCES test_manager.c gated.c LIBRARIES sandman_fixture)
foreach(suite entrypoint exec_requests listing pull removal)
  add_cmocka_test(sandman-${suite} SOURCES test_${suite}.c scripted.c LIBRARIES sandman_fixture)
endforeach()
wrap(test-sandman-exec_requests getrandom)
wrap(test-sandman-pull pipe2 posix_spawnp close waitpid)

foreach(suite guardian guardian_start)
  add_cmocka_test(sandman-${suite} SOURCES test_${suite}.c guarded.c LIBRARIES sandman_fixture)
  add_dependencies(test-sandman-${suite} sandman_guardian sandman-starved-guardian)
  target_compile_definitions(test-sandman-${suite}
                             PRIVATE GUARDIAN_PROGRAM="$<TARGET_FILE:sandman_guardian>"
                                     STARVED_PROGRAM="$<TARGET_FILE:sandman-starved-guardian>")
endforeach()
wrap(test-sandman-guardian_start socketpair kill waitpid)
add_executable(sandman-starved-guardian starve_guardian.c $<TARGET_OBJECTS:sandman_guardian>)
target_link_libraries(sandman-starved-guardian PRIVATE sandman_archive)
wrap(sandman-starved-guardian malloc calloc opendir chdir pthread_create)

add_cmocka_test(sandman-owner SOURCES test_owner.c LIBRARIES sandman_fixture)
wrap(test-sandman-owner open read stat readlink gethostname kill)

add_cmocka_test(sandman-mount_point SOURCES test_mount_point.c LIBRARIES sandman_fixture)
wrap(test-sandman-mount_point fsetxattr fgetxattr mkdirat flock)

add_executable(test-sandman-shortage test_shortage.c)
target_link_libraries(test-sandman-shortage PRIVATE sandman_fixture)
wrap(test-sandman-shortage malloc calloc realloc strdup strndup free eventfd epoll_create1
     pthread_create)
add_suite_test(sandman-shortage-sample COMMAND test-sandman-shortage 23)
add_suite_test(sandman-shortage COMMAND test-sandman-shortage LABELS long TIMEOUT 600)

add_executable(sandman-forker forker.c)
target_link_libraries(sandman-forker PRIVATE sandman)
add_python_test(sandman-command test_command.py)
add_python_test(sandman-credentials test_credentials.py)
add_python_test(sandman-transports test_transports.py Transports)
add_library(stalled-lookup MODULE stalled_lookup.c)
target_link_libraries(stalled-lookup PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(stalled-lookup PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_python_test(sandman-look-ups test_transports.py LookUps LABELS plain)
add_python_test(sandman-libcurl-8.7 test_transports.py OnLibcurl87 LABELS clients plain)
add_python_test(sandman-terminal test_terminal.py)
add_python_test(sandman-search test_search.py)
add_python_test(sandman-sources test_sources.py OnTheFake)
add_python_test(sandman-sources-engine test_sources.py OnARealEngine LABELS engine plain)
add_python_test(sandman-kills test_kills.py)
add_python_test(sandman-signals test_signals.py)

add_executable(sandman-stress stress.c)
target_link_libraries(sandman-stress PRIVATE sandman_archive)
add_python_test(sandman-stress test_stress.py LABELS threads)

add_executable(sandman-sudo sudo.c)
add_executable(sandman-real-engine real_engine.c)
target_link_libraries(sandman-real-engine PRIVATE sandman_fixture)
add_python_test(sandman-engine test_engine.py LABELS engine plain)
add_python_test(sandman-engine-features test_engine_features.py LABELS engine plain)

add_executable(bench-sandman bench.c bench_bare.c)
target_link_libraries(bench-sandman PRIVATE sandman_fixture)
