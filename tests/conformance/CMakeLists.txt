add_python_test(conformance-fake test_fake.py)
add_python_test(conformance-engine test_engine.py LABELS engine plain TIMEOUT 900)
