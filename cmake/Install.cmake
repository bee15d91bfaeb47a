# What `cmake --install` installs, by component. compat/ and app/cli/manual/ have their own rules.
# No installed file holds the prefix, so the whole tree may be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(templates ${CMAKE_CURRENT_LIST_DIR}/package)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/steno)
set(doc_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/steno) # CMAKE_INSTALL_DOCDIR may be a parent project's

if(STENO_PROGRAM)
    install(TARGETS steno COMPONENT program)
endif()

# An export each, as only the static library needs its dependencies to be found.
foreach(library steno_shared steno_static)
    if(TARGET ${library})
        install(TARGETS ${library} EXPORT ${library}
            RUNTIME COMPONENT library
            LIBRARY COMPONENT library NAMELINK_COMPONENT development
            ARCHIVE COMPONENT development
            INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
        install(EXPORT ${library} NAMESPACE steno:: DESTINATION ${package_folder} COMPONENT development)
    endif()
endforeach()
install(FILES include/steno.h TYPE INCLUDE COMPONENT development)

configure_file(${templates}/steno-config.cmake.in steno-config.cmake @ONLY)
write_basic_package_version_file(steno-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/steno-config.cmake ${PROJECT_BINARY_DIR}/steno-config-version.cmake
    DESTINATION ${package_folder} COMPONENT development)

# The dependencies are named as libraries: with Requires.private, users of the shared library would need their headers.
block()
    file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    set(libraries ${STENO_CORE_STATIC_LIBRARIES} ${steno_system_libraries})
    list(TRANSFORM libraries PREPEND -l)
    list(JOIN libraries " " libraries)
    configure_file(${templates}/steno.pc.in steno.pc @ONLY)
endblock()
install(FILES ${PROJECT_BINARY_DIR}/steno.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)

set(licenses LICENSE src/models/silero/silero-v6.2.LICENSE)
install(FILES ${licenses} DESTINATION ${doc_folder} COMPONENT licenses)
if(STENO_PROGRAM AND STENO_COMPAT AND NOT WIN32) # where the stand-ins are packed apart
    install(FILES ${licenses} DESTINATION ${doc_folder}-compat COMPONENT compat EXCLUDE_FROM_ALL)
endif()
if(STENO_DEPENDENCY_LICENSES) # a folder with those of whatever is linked in
    install(DIRECTORY ${STENO_DEPENDENCY_LICENSES}/ DESTINATION ${doc_folder}/licenses COMPONENT licenses)
endif()
install(FILES README.md DESTINATION ${doc_folder} COMPONENT documentation)
install(DIRECTORY docs examples DESTINATION ${doc_folder} COMPONENT documentation PATTERN __pycache__ EXCLUDE)
