add_python_test(report-terminal test_terminal.py)
add_python_test(report-files test_files.py)
add_python_test(report-text test_text.py)
add_cmocka_test(report-shapes SOURCES test_shapes.c LIBRARIES reapcheck_core)
