add_python_test(stacks-python test_python.py)
add_python_test(stacks-clients test_clients.py LABELS clients)
