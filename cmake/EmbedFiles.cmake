# tilecast_embed_files(<output> <file>...)
#
# Writes <output>, in the current binary directory, with the text of each file
# as a C++ string literal and a comma. Editing a file runs CMake again.
function(tilecast_embed_files output)
  set(literals "")
  foreach(path ${ARGN})
    file(READ ${path} text)
    string(APPEND literals "R\"embedded(${text})embedded\",\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${output}
    CONTENT "${literals}")
endfunction()
