target_sources(steno_app PRIVATE cache.c hub.c location.c names.c)

if(STENO_HUB)
    # Older versions of libcurl lack options in use here, and before 7.83 sent the token on to other ports.
    pkg_check_modules(STENO_DOWNLOADS REQUIRED IMPORTED_TARGET GLOBAL libcurl>=7.85 nettle)
    target_sources(steno_app PRIVATE checksum.c download.c http.c repository.c)
    target_link_libraries(steno_app PRIVATE PkgConfig::STENO_DOWNLOADS)
else()
    target_sources(steno_app PRIVATE no_download.c)
endif()
