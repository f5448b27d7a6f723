add_python_test(install-manual test_manual.py LABELS plain)
add_python_test(install-package test_package.py LABELS long plain TIMEOUT 1200)
