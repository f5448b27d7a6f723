add_executable(bench-load load.c)
target_link_libraries(bench-load PRIVATE PkgConfig::CURL)
add_executable(bench-canned canned.c)
target_link_libraries(bench-canned PRIVATE reapcheck_parser)

# Only that it works: figures are for ci/bench, on a quiet machine.
add_python_test(bench-runs test_runs.py LABELS plain)
