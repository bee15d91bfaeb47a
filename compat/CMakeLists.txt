# What the stand-ins share.
add_library(steno_compat STATIC flags.c)
target_include_directories(steno_compat PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(steno_compat PUBLIC steno_app)

# They have the names of other people's programs, so only `cmake --install --component compat` installs them.
include(GNUInstallDirs)
set(STENO_COMPAT_COMPONENT COMPONENT compat EXCLUDE_FROM_ALL)

# steno_add_stand_in(NAME SOURCE...) makes the program bin/NAME.
function(steno_add_stand_in name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE steno_compat steno_program)
    install(TARGETS ${name} RUNTIME ${STENO_COMPAT_COMPONENT})
endfunction()

add_subdirectory(whisper)
add_subdirectory(parakeet)
add_subdirectory(nemo)
