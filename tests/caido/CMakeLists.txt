add_cmocka_test(caido-document SOURCES test_document.c LIBRARIES reapcheck_core)
add_cmocka_test(caido-routes SOURCES test_routes.c LIBRARIES reapcheck_core)

add_executable(fake-caido fake_caido.c)
target_link_libraries(fake-caido PRIVATE reapcheck_core)
add_python_test(caido-container test_container.py LABELS engine plain)
