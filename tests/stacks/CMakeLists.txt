add_python_test(stacks-python test_python.py)
add_python_test(stacks-clients test_clients.py LABELS clients)
add_cmocka_test(stacks-go-dumps SOURCES go.c LIBRARIES reapcheck_command)
