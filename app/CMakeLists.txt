# Everything of the `steno` program but its `main`, for the tests and the other programs to link.
add_library(steno_app STATIC)
target_include_directories(steno_app PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(steno_app PUBLIC steno_static)

# A folder includes only folders above it.
add_subdirectory(media)
add_subdirectory(output)
add_subdirectory(hub)
add_subdirectory(server)
add_subdirectory(cli)
add_subdirectory(cli/manual)
