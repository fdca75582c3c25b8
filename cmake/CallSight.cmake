# Source hooks for a CMake project (3.13 or later):
#
#     include(CallSight)
#     callsight_instrument(my_target)
#
# It does nothing until the build is configured with -DCALLSIGHT_INSTRUMENT=ON.

option(CALLSIGHT_INSTRUMENT "Compile callsight's hooks in" OFF)
option(CALLSIGHT_NO_PIE "Link instrumented programs with -no-pie" OFF)
set(CALLSIGHT_CONFIG "${CMAKE_CURRENT_SOURCE_DIR}/trace.config" CACHE STRING "What to instrument")
set(CALLSIGHT_COMMAND "callsight" CACHE STRING "The callsight command; may be a list")
set_property(GLOBAL PROPERTY CALLSIGHT_MODULE_DIR "${CMAKE_CURRENT_LIST_DIR}")

function(_callsight_run result)
  execute_process(COMMAND ${CALLSIGHT_COMMAND} ${ARGN}
    WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}"
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE errors
    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0 OR output STREQUAL "")
    message(FATAL_ERROR "'${CALLSIGHT_COMMAND} ${ARGV1}' failed (${status}). ${errors}\n"
      "If callsight is not on PATH, set -DCALLSIGHT_COMMAND=/path/to/callsight.")
  elseif(errors)
    message(STATUS "${errors}")
  endif()
  set(${result} "${output}" PARENT_SCOPE)
endfunction()

# The runtime lies beside this file after `callsight init`. An installed module unpacks its own.
function(_callsight_add_runtime language)
  get_property(folder GLOBAL PROPERTY CALLSIGHT_MODULE_DIR)
  if(NOT EXISTS "${folder}/trace.c")
    file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/CMakeFiles")
    _callsight_run(ignored init "${CMAKE_BINARY_DIR}/CMakeFiles" --build cmake)
    set(folder "${CMAKE_BINARY_DIR}/CMakeFiles/callsight")
  endif()
  add_library(callsight_runtime OBJECT "${folder}/trace.c")
  # In a project without C, the C++ compiler is told that this file is C.
  set_source_files_properties("${folder}/trace.c" PROPERTIES LANGUAGE ${language} COMPILE_OPTIONS
    "-xc;-std=gnu11;-w;-Wno-error;-O2;-fno-plt;-fno-lto;-fno-stack-protector;-D_FILE_OFFSET_BITS=64")
  set_target_properties(callsight_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON
    INTERPROCEDURAL_OPTIMIZATION OFF UNITY_BUILD OFF AUTOMOC OFF C_CLANG_TIDY "" CXX_CLANG_TIDY "")
endfunction()

function(_callsight_flags result target language)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.(c|cc|cp|cpp|cxx|c\\+\\+|C|CPP)$")
  set(paths "")
  foreach(source IN LISTS sources)
    get_filename_component(path "${source}" ABSOLUTE BASE_DIR "${folder}")
    if(EXISTS "${path}")
      list(APPEND paths "${path}")
    endif()
  endforeach()
  get_filename_component(config "${CALLSIGHT_CONFIG}" ABSOLUTE BASE_DIR "${CMAKE_SOURCE_DIR}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${config}")
  set(compiler gcc)
  if(CMAKE_${language}_COMPILER_ID MATCHES "Clang|LLVM")
    set(compiler clang)
  endif()
  _callsight_run(flags flags --format response --config "${config}" --compiler ${compiler}
    --scan "${CMAKE_SOURCE_DIR}" -- ${paths})

  string(LENGTH "${flags}" length)
  if(length LESS 8000 AND flags MATCHES "^[-A-Za-z0-9_=,./+\n]*$")
    string(REPLACE "\n" ";" flags "${flags}")
  else()
    # Names that CMake, Make or a shell would read as code go by file. The file is named after its
    # text, so that another selection is another command line, and rebuilds.
    string(MD5 digest "${flags}")
    set(file "${CMAKE_BINARY_DIR}/CMakeFiles/callsight-${digest}.flags")
    file(WRITE "${file}" "${flags}\n")
    set(flags "@${file}")
  endif()
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

function(callsight_instrument target)
  if(NOT CALLSIGHT_INSTRUMENT)
    return()
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "callsight_instrument: there is no target '${target}'. "
      "Call it after add_executable or add_library.")
  endif()
  set(language CXX)
  if(CMAKE_C_COMPILER_LOADED)
    set(language C)
  endif()
  if(NOT TARGET callsight_runtime)
    _callsight_add_runtime(${language})
  endif()
  _callsight_flags(flags ${target} ${language})
  # A report learns the selection from the debug info, where Clang puts the flags only if asked.
  target_compile_options(${target} PRIVATE -g -grecord-gcc-switches ${flags})

  get_target_property(type ${target} TYPE)
  if(type STREQUAL "OBJECT_LIBRARY")
    target_sources(${target} INTERFACE "$<BUILD_INTERFACE:$<TARGET_OBJECTS:callsight_runtime>>")
  else()
    target_sources(${target} PRIVATE "$<TARGET_OBJECTS:callsight_runtime>")
  endif()
  # As properties, since a target takes only one of target_link_libraries' two signatures.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES -pthread)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES -pthread)
  if(CALLSIGHT_NO_PIE AND type STREQUAL "EXECUTABLE")
    target_link_options(${target} PRIVATE -no-pie)
  endif()
endfunction()
