# Gives reapcheck::reapcheck (the library), reapcheck::cli (the command) and this function:
#
#   reapcheck_add_tests(PREFIX SCENARIOS scenario... [OPTIONS option...] [LABELS label...]
#                       COMMAND program [arg...])
#
# It adds a test called PREFIX.NAME for each scenario: a file, each file under a folder (both from
# the current source folder), or a shipped scenario or class. The program may be an executable
# target. OPTIONS go to `reapcheck run`. A test whose rules never fire fails.
include("${CMAKE_CURRENT_LIST_DIR}/reapcheck-targets.cmake")

cmake_policy(PUSH)
cmake_policy(VERSION 3.16)

function(reapcheck_add_tests prefix)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SCENARIOS;OPTIONS;LABELS;COMMAND")
  if(NOT DEFINED arg_SCENARIOS OR NOT DEFINED arg_COMMAND OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "reapcheck_add_tests(${prefix}) needs SCENARIOS and COMMAND, and takes "
                        "only OPTIONS and LABELS besides")
  endif()
  list(GET arg_COMMAND 0 program)
  if(TARGET "${program}")
    # As text, because list() would drop the escape of a semicolon inside an argument.
    string(LENGTH "${program}" length)
    string(SUBSTRING "${arg_COMMAND}" ${length} -1 rest)
    set(arg_COMMAND "$<TARGET_FILE:${program}>${rest}")
  endif()

  foreach(scenario IN LISTS arg_SCENARIOS)
    get_filename_component(path "${scenario}" ABSOLUTE)
    get_filename_component(parent "${path}" DIRECTORY)
    if(IS_DIRECTORY "${path}")
      file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${parent}" "${path}/*.json")
      # What `reapcheck run FOLDER` leaves out too.
      list(FILTER names EXCLUDE REGEX "/worlds/|/\\.")
      if(NOT names)
        message(FATAL_ERROR "reapcheck_add_tests(${prefix}): ${path} holds no scenario file")
      endif()
      set(from "${parent}/")
    elseif(EXISTS "${path}")
      get_filename_component(names "${path}" NAME)
      set(from "${parent}/")
    else()
      set(names "${scenario}")
      set(from "")
    endif()
    foreach(name IN LISTS names)
      string(REGEX REPLACE "\\.json$" "" test "${prefix}.${name}")
      string(REPLACE "/" "." test "${test}")
      add_test(NAME "${test}"
               COMMAND reapcheck::cli run "${from}${name}" ${arg_OPTIONS} -- ${arg_COMMAND})
      set_property(TEST "${test}" PROPERTY LABELS reapcheck ${arg_LABELS})
    endforeach()
  endforeach()
endfunction()

cmake_policy(POP)
