# The built-in program. It is apart from reapcheck so that only it pays for loading libcurl.
add_executable(reapcheck_driver actions.c credentials.c main.c settings.c)
set_target_properties(reapcheck_driver PROPERTIES OUTPUT_NAME reapcheck-driver)
target_compile_options(reapcheck_driver PRIVATE ${PRODUCT_WARNINGS})
target_link_libraries(reapcheck_driver PRIVATE sandman reapcheck_core)
target_link_options(reapcheck_driver PRIVATE LINKER:--as-needed)
