# Describes a target to skelc, in a manifest. The flags are not in it: skelc takes
# those that compile each translation from compile_commands.json, so it cannot disagree with the compiler.
include_guard(GLOBAL)

function(_skel_write_manifest name manifest sources translations)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS ON)
  set(text "database ${CMAKE_BINARY_DIR}/compile_commands.json\n")
  foreach(source translation IN ZIP_LISTS sources translations)
    string(APPEND text "source ${source}\noutput ${translation}\n")
  endforeach()
  file(GENERATE OUTPUT "${manifest}" CONTENT "${text}")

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
