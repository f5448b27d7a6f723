# sandman: the library, its guardian and the command.
file(GLOB sources CONFIGURE_DEPENDS backend/*.c base/*.c caido/*.c docker/*.c orphans/*.c session/*.c)

# The library's code with its inner headers, for tests and fuzzers to link directly.
add_library(sandman_objects OBJECT ${sources})
target_include_directories(sandman_objects PUBLIC include .)
target_compile_definitions(sandman_objects PUBLIC SM_VERSION="${PROJECT_VERSION}")
target_link_libraries(sandman_objects PUBLIC PkgConfig::CURL PkgConfig::CJSON PkgConfig::ARCHIVE
                                             Threads::Threads ${CMAKE_DL_LIBS})

add_library(sandman SHARED)
target_link_libraries(sandman PRIVATE sandman_objects)
target_include_directories(sandman PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(sandman PROPERTIES VERSION ${PROJECT_VERSION}
                                         SOVERSION ${PROJECT_VERSION_MAJOR})

# The library looks for it at sandman/sandman-guardian beside itself. Linking through an archive
# leaves out what it does not use, libarchive included.
add_library(sandman_archive STATIC)
target_link_libraries(sandman_archive PUBLIC sandman_objects)
add_executable(sandman_guardian guardian/main.c)
target_link_libraries(sandman_guardian PRIVATE sandman_archive)
target_link_options(sandman_guardian PRIVATE LINKER:--as-needed)
set_target_properties(sandman_guardian PROPERTIES OUTPUT_NAME sandman-guardian
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/sandman)
add_dependencies(sandman sandman_guardian)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(sandman_cli ${cli_sources})
target_include_directories(sandman_cli PRIVATE .)
target_link_libraries(sandman_cli PRIVATE sandman Threads::Threads)
set_target_properties(sandman_cli PROPERTIES OUTPUT_NAME sandman)

foreach(target sandman_objects sandman_guardian sandman_cli)
  target_compile_options(${target} PRIVATE ${PRODUCT_WARNINGS})
endforeach()
