# reapcheck: the fakes, the C API, the command and the built-in driver.

function(harness_sources variable)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# The library behind wire/parser.h. Before 9.1, llhttp cannot be told to accept a bare line feed.
add_library(reapcheck_parser INTERFACE)
target_include_directories(reapcheck_parser INTERFACE .)
option(REAPCHECK_LLHTTP "Use llhttp where it is found, rather than http-parser" ON)
if(REAPCHECK_LLHTTP)
  pkg_check_modules(LLHTTP QUIET IMPORTED_TARGET libllhttp>=9.1)
endif()
if(REAPCHECK_LLHTTP AND LLHTTP_FOUND)
  target_compile_definitions(reapcheck_parser INTERFACE RC_LLHTTP)
  target_link_libraries(reapcheck_parser INTERFACE PkgConfig::LLHTTP)
else()
  find_library(HTTP_PARSER http_parser)
  if(NOT HTTP_PARSER)
    message(FATAL_ERROR "Neither llhttp 9.1 or later nor http-parser was found")
  endif()
  target_link_libraries(reapcheck_parser INTERFACE ${HTTP_PARSER})
endif()

# libarchive is loaded when a tar is first met, so only its headers are used here.
harness_sources(core base wire call scenario result ledger service inject docker docker/* caido port
                record relay stage report)
add_library(reapcheck_core STATIC ${core})
target_include_directories(reapcheck_core PUBLIC . include PRIVATE ${ARCHIVE_INCLUDE_DIRS})
target_compile_definitions(reapcheck_core PUBLIC RC_VERSION="${PROJECT_VERSION}")
target_compile_options(reapcheck_core PRIVATE ${PRODUCT_WARNINGS})
target_link_libraries(reapcheck_core PUBLIC PkgConfig::UV PkgConfig::CJSON reapcheck_parser
                                            PkgConfig::PCRE2 Threads::Threads ${CMAKE_DL_LIBS})

# The worlds of the common images are built in, as rows of a name and a list of bytes.
file(GLOB worlds CONFIGURE_DEPENDS scenario/images/*.json)
set(rows "")
foreach(world IN LISTS worlds)
  get_filename_component(name ${world} NAME_WE)
  file(READ ${world} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND rows "{\"${name}\", (const char[]){${bytes}0}},\n")
endforeach()
file(GENERATE OUTPUT generated/common_images.inc CONTENT "${rows}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${worlds})
set_property(SOURCE scenario/common_images.c PROPERTY INCLUDE_DIRECTORIES
                                                      ${CMAKE_CURRENT_BINARY_DIR}/generated)

harness_sources(api api)
add_library(reapcheck SHARED ${api})
set_target_properties(reapcheck PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(reapcheck PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_options(reapcheck PRIVATE ${PRODUCT_WARNINGS})
target_link_libraries(reapcheck PRIVATE reapcheck_core)

# The command finds its driver and catalogue from its own place, so a prefix can be moved.
file(RELATIVE_PATH driver_from_bin ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_LIBEXECDIR}/reapcheck/reapcheck-driver)
file(RELATIVE_PATH catalogue_from_bin ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_DATADIR}/reapcheck/faults)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/reapcheck)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/faults ${PROJECT_BINARY_DIR}/share/reapcheck/faults SYMBOLIC)

harness_sources(command stack run explore cli)
list(FILTER command EXCLUDE REGEX /cli/main\\.c$)
add_library(reapcheck_command STATIC ${command})
target_compile_definitions(reapcheck_command PRIVATE RC_DRIVER_FROM_BIN="${driver_from_bin}"
                                                     RC_CATALOGUE_FROM_BIN="${catalogue_from_bin}")
target_compile_options(reapcheck_command PRIVATE ${PRODUCT_WARNINGS})
target_include_directories(reapcheck_command PRIVATE ${DW_INCLUDE_DIRS})
target_link_libraries(reapcheck_command PUBLIC reapcheck_core)

# build_in(SOURCE HEADER FOLDER PATTERN...): gives SOURCE a HEADER with the bytes of these files, each
# in an array named after its path in FOLDER, with "_" for "/" and ".".
function(build_in source header folder)
  list(TRANSFORM ARGN PREPEND ${folder}/)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${ARGN})
  set(rows "")
  foreach(file IN LISTS files)
    string(MAKE_C_IDENTIFIER ${file} name)
    file(READ ${folder}/${file} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(APPEND rows "static const unsigned char ${name}[] = {${bytes}};\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${file})
  endforeach()
  file(GENERATE OUTPUT generated/${header} CONTENT "${rows}")
  set_property(SOURCE ${source} PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()

build_in(run/hooks.c hooks.inc run */*.py */*.bash */*.cjs)
build_in(cli/complete.c shells.inc cli/shells reapcheck.*)

# Calls to each cJSON function that base/json_checked.c lists go through its check.
file(STRINGS base/json_checked.c checked REGEX "^CHECKED")
list(TRANSFORM checked REPLACE "^[^,]*, (cJSON_[A-Za-z]+),.*" "LINKER:--wrap=\\1")
target_link_options(reapcheck PRIVATE ${checked})
target_link_options(reapcheck_command INTERFACE ${checked})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS base/json_checked.c)

add_executable(reapcheck_cli cli/main.c)
set_target_properties(reapcheck_cli PROPERTIES OUTPUT_NAME reapcheck)
target_compile_options(reapcheck_cli PRIVATE ${PRODUCT_WARNINGS})
target_link_libraries(reapcheck_cli PRIVATE reapcheck_command)

add_subdirectory(driver)
