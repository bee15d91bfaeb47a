if(NOT STENO_PROGRAM)
    return()
endif()

# C tests here link to the program's parts. pytest runs the tests of the whole program.
link_libraries(steno_app)

foreach(room media output hub cli)
    add_subdirectory(${room})
endforeach()
foreach(room server realtime compat)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${room}/CMakeLists.txt)
        add_subdirectory(${room})
    endif()
endforeach()
