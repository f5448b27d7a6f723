# A project outside the tree, built against an installed reapcheck by ../test_package.py.
cmake_minimum_required(VERSION 3.16)
project(consumer C)
enable_testing()

find_package(reapcheck 0.1 REQUIRED)
find_package(sandman 0.1 REQUIRED)

add_executable(sandbox sandbox.c)
target_link_libraries(sandbox PRIVATE sandman::sandman)

add_executable(fake fake.c)
target_link_libraries(fake PRIVATE reapcheck::reapcheck)
add_test(NAME fake COMMAND fake)

reapcheck_add_tests(careful SCENARIOS leaks OPTIONS --timeout 120s COMMAND sandbox)
reapcheck_add_tests(shipped SCENARIOS ${SHIPPED} OPTIONS --caido COMMAND sandbox)
reapcheck_add_tests(leaky SCENARIOS leaks/slow-start.json LABELS leaky COMMAND sandbox "leave;it")
