# cpack reads this once for each format.

set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY ON)

# Nobody unpacks a zip over other programs, so it holds the stand-ins too.
if(CPACK_GENERATOR STREQUAL "ZIP")
    set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
    return()
endif()

foreach(component PROGRAM LIBRARY DEVELOPMENT DOCUMENTATION LICENSES)
    set(CPACK_COMPONENT_${component}_GROUP main)
endforeach()

set(CPACK_ARCHIVE_MAIN_FILE_NAME ${CPACK_PACKAGE_FILE_NAME})
string(REPLACE steno steno-compat CPACK_ARCHIVE_COMPAT_FILE_NAME ${CPACK_PACKAGE_FILE_NAME})

if(CPACK_GENERATOR STREQUAL "DEB")
    include(${CMAKE_CURRENT_LIST_DIR}/debian.cmake)
endif()
