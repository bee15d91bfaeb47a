target_sources(steno_app PRIVATE bare_text.c config.c)

if(STENO_SERVER)
    pkg_check_modules(STENO_HTTP REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd>=0.9.75 nettle)
    target_sources(steno_app PRIVATE socket.c state.c)
    target_link_libraries(steno_app PRIVATE PkgConfig::STENO_HTTP)
    add_subdirectory(realtime)
endif()
