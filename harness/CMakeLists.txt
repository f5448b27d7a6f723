# reapcheck: the fakes, the C API, the command and the built-in driver.

function(harness_sources variable)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# libarchive is loaded when a tar is first met, so only its headers are used here.
harness_sources(core base wire call inject docker caido relay ledger stage report)
add_library(reapcheck_core STATIC ${core})
target_include_directories(reapcheck_core PUBLIC . include PRIVATE ${ARCHIVE_INCLUDE_DIRS})
target_compile_definitions(reapcheck_core PUBLIC RC_VERSION="${PROJECT_VERSION}")
target_compile_options(reapcheck_core PRIVATE ${PRODUCT_WARNINGS})
target_link_libraries(reapcheck_core PUBLIC PkgConfig::UV PkgConfig::CJSON ${HTTP_PARSER}
                                            Threads::Threads ${CMAKE_DL_LIBS})
