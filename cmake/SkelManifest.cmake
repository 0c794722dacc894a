# Describes a target to skelc: its sources and their flags, in the format of compiler/driver/Units.h.
# Generator expressions do the work, so that flags count whenever and through whichever target they are added.
include_guard(GLOBAL)

function(_skel_flag_lines result prefix values)
  set(values "$<FILTER:${values},INCLUDE,.>")
  set(lines "$<$<NOT:$<STREQUAL:${values},>>:flag ${prefix}$<JOIN:${values},\nflag ${prefix}>\n>")
  set(${result} "${${result}}${lines}" PARENT_SCOPE)
endfunction()

function(_skel_target_flags name result)
  set(text "flag SHELL:${CMAKE_CXX_FLAGS}\n")
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER ${config} suffix)
    string(REPLACE ">" "$<ANGLE-R>" flags "${CMAKE_CXX_FLAGS_${suffix}}")
    string(APPEND text "$<$<CONFIG:${config}>:flag SHELL:${flags}\n>")
  endforeach()
  if(CMAKE_SYSROOT)
    string(APPEND text "flag --sysroot=${CMAKE_SYSROOT}\n")
  endif()

  set(property "$<TARGET_PROPERTY:${name},")
  set(dialect "$<IF:$<OR:$<STREQUAL:${property}CXX_EXTENSIONS>,>,$<BOOL:${property}CXX_EXTENSIONS>>>,gnu,c>++")
  string(APPEND text "flag -std=${dialect}20\n")
  foreach(year IN ITEMS 23 26)
    set(wanted "$<STREQUAL:${property}CXX_STANDARD>,${year}>,$<IN_LIST:cxx_std_${year},${property}COMPILE_FEATURES>>")
    string(APPEND text "$<$<OR:${wanted}>:flag -std=${dialect}${year}\n>")
  endforeach()

  get_target_property(type ${name} TYPE)
  if(NOT type STREQUAL "EXECUTABLE")
    string(APPEND text "$<$<BOOL:${property}POSITION_INDEPENDENT_CODE>>:flag -fPIC\n>")
  endif()
  if(type MATCHES "SHARED|MODULE")
    get_target_property(symbol ${name} DEFINE_SYMBOL)
    if(NOT symbol)
      string(MAKE_C_IDENTIFIER ${name}_EXPORTS symbol)
    endif()
    string(APPEND text "flag -D${symbol}\n")
  endif()

  _skel_flag_lines(text -D "${property}COMPILE_DEFINITIONS>")
  _skel_flag_lines(text -I "${property}INCLUDE_DIRECTORIES>")
  _skel_flag_lines(text -isystem "${property}SYSTEM_INCLUDE_DIRECTORIES>")
  _skel_flag_lines(text SHELL: "${property}COMPILE_FLAGS>")
  _skel_flag_lines(text "" "${property}COMPILE_OPTIONS>")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(_skel_source_flags source result)
  set(properties COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_FLAGS COMPILE_OPTIONS)
  set(prefixes -D -I SHELL: "")
  set(text "")
  foreach(property prefix IN ZIP_LISTS properties prefixes)
    get_property(values SOURCE "${source}" PROPERTY ${property})
    # $<1:...> shields the commas in the values.
    _skel_flag_lines(text "${prefix}" "$<1:${values}>")
  endforeach()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(_skel_write_manifest name manifest sources translations)
  _skel_target_flags(${name} text)
  string(PREPEND text "directory ${CMAKE_CURRENT_BINARY_DIR}\ncompiler \"${CMAKE_CXX_COMPILER}\" ${CMAKE_CXX_COMPILER_ARG1}\n")
  foreach(source translation IN ZIP_LISTS sources translations)
    _skel_source_flags("${source}" flags)
    string(APPEND text "source ${source}\noutput ${translation}\n${flags}")
  endforeach()
  file(GENERATE OUTPUT "${manifest}" CONTENT "${text}" CONDITION $<COMPILE_LANGUAGE:CXX> TARGET ${name})

  # A static library hands its manifest, and those of the libraries that it links, to whatever links it.
  # LINK_DEPENDS carries them since CMake follows it through the link graph, and it adds no flags.
  get_target_property(type ${name} TYPE)
  if(type STREQUAL "STATIC_LIBRARY")
    _skel_library_manifests(${name} libraries)
    set_property(TARGET ${name} APPEND PROPERTY INTERFACE_LINK_DEPENDS
      "$<BUILD_INTERFACE:${manifest}>" "$<BUILD_INTERFACE:${libraries}>")
  endif()
endfunction()

function(_skel_library_manifests name result)
  set(${result} "$<REMOVE_DUPLICATES:$<FILTER:$<TARGET_PROPERTY:${name},LINK_DEPENDS>,INCLUDE,/skel[.]manifest$>>"
    PARENT_SCOPE)
endfunction()
