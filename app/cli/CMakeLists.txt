file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX /main.c$)
target_sources(steno_app PRIVATE ${sources})

add_executable(steno main.c)
target_link_libraries(steno PRIVATE steno_app)
