if(NOT STENO_PROGRAM)
    return()
endif()

# C tests here link to the program's parts. pytest runs the tests of the whole program.
link_libraries(steno_app)

foreach(room media output hub cli realtime compat)
    add_subdirectory(${room})
endforeach()
if(WIN32)
    add_subdirectory(windows)
endif()
