# The man page and the shells' completions: a program fills the templates here from the tables of commands and options.

if(WIN32 OR (CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR))
    return()
endif()

add_executable(steno_write_manual main.c bash.c fish.c man.c offer.c zsh.c)
target_link_libraries(steno_write_manual PRIVATE steno_app)
set_target_properties(steno_write_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

include(GNUInstallDirs)
set(pages)

macro(steno_add_page language name destination)
    set(template ${CMAKE_CURRENT_SOURCE_DIR}/template.${language})
    add_custom_command(OUTPUT ${name} DEPENDS steno_write_manual ${template} VERBATIM
        COMMAND steno_write_manual ${language} < ${template} > ${name})
    list(APPEND pages ${name})
    if(STENO_INSTALL)
        install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${destination} COMPONENT program)
    endif()
endmacro()

steno_add_page(man steno.1 ${CMAKE_INSTALL_MANDIR}/man1)
steno_add_page(bash steno.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
steno_add_page(zsh _steno ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
steno_add_page(fish steno.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
add_custom_target(steno_manual ALL DEPENDS ${pages})
