# What `cmake --install` and CPack lay out. Every path inside it is relative, so it can be moved.
include(CMakePackageConfigHelpers)

# install_program(TARGET FOLDER [install option...])
#
# A program that links sandman finds it from its own place, in the build tree and in the prefix. The
# path is fixed at link time: to change it later, CMake would pad it with empty entries, and those
# make the loader search the current folder.
function(install_program target folder)
  get_filename_component(place ${folder} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH to_libraries ${place} ${CMAKE_INSTALL_FULL_LIBDIR})
  get_target_property(libraries ${target} LINK_LIBRARIES)
  if("sandman" IN_LIST libraries)
    set_property(TARGET ${target} PROPERTY INSTALL_RPATH $ORIGIN/${to_libraries} $ORIGIN/../lib)
  endif()
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                                             INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} ${ARGN} RUNTIME DESTINATION ${folder})
endfunction()

# install_product(NAME FOLDER SUMMARY): a library, its command, and what goes with them.
function(install_product name folder summary)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/${name})
  set(made ${CMAKE_CURRENT_BINARY_DIR})

  set_target_properties(${name}_cli PROPERTIES EXPORT_NAME cli)
  install_program(${name}_cli ${CMAKE_INSTALL_BINDIR} EXPORT ${name})
  install(TARGETS ${name} EXPORT ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${folder}/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

  write_basic_package_version_file(${name}-config-version.cmake COMPATIBILITY SameMajorVersion)
  install(EXPORT ${name} NAMESPACE ${name}:: FILE ${name}-targets.cmake DESTINATION ${package_folder})
  install(FILES ${name}-config.cmake ${made}/${name}-config-version.cmake
          DESTINATION ${package_folder})

  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(library.pc.in ${name}.pc @ONLY)
  install(FILES ${made}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

  configure_file(${name}.1.in ${name}.1 @ONLY)
  install(FILES ${made}/${name}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endfunction()

install_product(reapcheck harness "A fake Docker engine and a fake Caido inside a test")
install_product(sandman src "Docker sandboxes that are removed whatever happens")
install_program(reapcheck_driver ${CMAKE_INSTALL_LIBEXECDIR}/reapcheck)
install_program(sandman_guardian ${CMAKE_INSTALL_LIBDIR}/sandman)
set(shells ${PROJECT_SOURCE_DIR}/harness/cli/shells)
set(for_bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES sandman.bash RENAME sandman DESTINATION ${for_bash})
install(FILES ${shells}/reapcheck.bash RENAME reapcheck DESTINATION ${for_bash})
install(FILES ${shells}/reapcheck.zsh RENAME _reapcheck
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES ${shells}/reapcheck.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/faults DESTINATION ${CMAKE_INSTALL_DATADIR}/reapcheck)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ../github-actions.yml DESTINATION ${CMAKE_INSTALL_DOCDIR}/ci)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The reapcheck developers" CACHE STRING "The .deb's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION
    "reapcheck runs a program against a fake Docker engine, injects faults, and says
what survived. sandman is a session manager for Docker sandboxes that leaves
nothing behind. This package has both commands, their libraries and headers,
and the catalogue of fault scenarios.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# It is loaded on first use, so the search for libraries below does not find it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libdw1)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS valgrind)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
