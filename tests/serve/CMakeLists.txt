add_python_test(serve-command test_command.py)
add_python_test(serve-control test_control.py)
add_python_test(serve-pytest test_pytest.py LABELS clients)
