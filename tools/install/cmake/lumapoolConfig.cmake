# Defines lumapool::core, and lumapool::qt and lumapool::metrics where they are installed and their
# own dependencies are found. With COMPONENTS, only those are looked for.

function(_lumapool_import component library)
  if(NOT TARGET lumapool::${component})
    get_filename_component(prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
    add_library(lumapool::${component} SHARED IMPORTED)
    set_target_properties(lumapool::${component} PROPERTIES
      IMPORTED_LOCATION "${prefix}/lib/${library}"
      IMPORTED_SONAME "${library}"
      INTERFACE_COMPILE_FEATURES cxx_std_20
      INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include"
      INTERFACE_LINK_LIBRARIES "${ARGN}")
  endif()
endfunction()

_lumapool_import(core liblumapool.so.0 -pthread)

set(_lumapool_components ${lumapool_FIND_COMPONENTS})
if(NOT _lumapool_components)
  set(_lumapool_components qt metrics)
endif()
foreach(_lumapool_component IN LISTS _lumapool_components)
  include("${CMAKE_CURRENT_LIST_DIR}/${_lumapool_component}.cmake" OPTIONAL)
  if(TARGET lumapool::${_lumapool_component})
    set(lumapool_${_lumapool_component}_FOUND TRUE)
  elseif(lumapool_FIND_REQUIRED_${_lumapool_component})
    set(lumapool_FOUND FALSE)
    set(lumapool_NOT_FOUND_MESSAGE
      "The component ${_lumapool_component} is not installed, or a library it needs was not found. \
The components are core, qt and metrics. A plugin needs none: it is loaded at run time.")
  endif()
endforeach()
unset(_lumapool_components)
