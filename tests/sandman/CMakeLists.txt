add_library(sandman_fixture STATIC fixture.c scratch.c)
target_include_directories(sandman_fixture PUBLIC ..)
target_link_libraries(sandman_fixture PUBLIC sandman_archive reapcheck PkgConfig::CMOCKA)

foreach(suite locate options orphans replies)
  add_cmocka_test(sandman-${suite} SOURCES test_${suite}.c LIBRARIES sandman_fixture)
endforeach()
foreach(suite bring_up exec teardown)
  add_cmocka_test(sandman-${suite} SOURCES test_${suite}.c LIBRARIES sandman_fixture LABELS threads)
endforeach()

add_executable(test-sandman-shortage test_shortage.c)
target_link_libraries(test-sandman-shortage PRIVATE sandman_fixture)
foreach(function malloc calloc realloc strdup strndup free eventfd epoll_create1 pthread_create)
  target_link_options(test-sandman-shortage PRIVATE LINKER:--wrap=${function})
endforeach()
add_suite_test(sandman-shortage-sample COMMAND test-sandman-shortage 23)
add_suite_test(sandman-shortage COMMAND test-sandman-shortage LABELS long coverage TIMEOUT 600)

add_executable(sandman-forker forker.c)
target_link_libraries(sandman-forker PRIVATE sandman)
add_python_test(sandman-command test_command.py)
add_python_test(sandman-kills test_kills.py)

add_executable(sandman-stress stress.c)
target_link_libraries(sandman-stress PRIVATE sandman_archive)
add_python_test(sandman-stress test_stress.py LABELS threads)

add_executable(sandman-real-engine real_engine.c)
target_link_libraries(sandman-real-engine PRIVATE sandman_fixture)
add_python_test(sandman-engine test_engine.py LABELS engine plain)

add_executable(bench-sandman bench.c bench_bare.c)
target_link_libraries(bench-sandman PRIVATE sandman_fixture)
