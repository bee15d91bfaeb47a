# steno_export_only(TARGET HEADER) has a shared library export the functions that HEADER marks STENO_API, and
# none of a static dependency's.

function(steno_export_only target header)
    if(WIN32)
        # Not dllexport: the static library has the same objects, and whatever linked it would export them too.
        file(READ ${header} declarations)
        string(REGEX MATCHALL "\nSTENO_API[^(]+" functions "${declarations}")
        list(TRANSFORM functions REPLACE ".*[ *\n]" "    ")
        list(JOIN functions "\n" functions)
        file(CONFIGURE OUTPUT ${target}.def CONTENT "EXPORTS\n${functions}\n")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
        target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}.def)
    elseif(APPLE)
        target_link_options(${target} PRIVATE "LINKER:-exported_symbol,_steno_*")
    else()
        target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
    endif()
endfunction()
