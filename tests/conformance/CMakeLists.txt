add_python_test(conformance-fake test_fake.py Cases Manual Prunes)
add_python_test(conformance-sequences test_fake.py Sequences LABELS plain)
add_python_test(conformance-engine test_engine.py LABELS engine plain TIMEOUT 900)
add_python_test(conformance-scripts test_scripts.py --seeds 1 130 LABELS clients plain long)
add_python_test(conformance-scripts-engine test_scripts.py --live --seeds 1 24
                LABELS clients engine plain long)
