# Rearranges the files that cpack has staged where Debian differs from other systems.

file(GLOB doc_folders ${CPACK_TEMPORARY_DIRECTORY}/*${CPACK_PACKAGING_INSTALL_PREFIX}/share/doc/*)
foreach(folder ${doc_folders})
    file(READ ${folder}/LICENSE ours)
    file(READ ${folder}/silero-v6.2.LICENSE silero)
    file(WRITE ${folder}/copyright "${ours}\nThe built-in voice activity detector, Silero VAD:\n\n${silero}")
endforeach()

set(share ${CPACK_TEMPORARY_DIRECTORY}/main${CPACK_PACKAGING_INSTALL_PREFIX}/share)
if(EXISTS ${share}/man/man1/steno.1) # it comes with the program, as the completions do
    execute_process(COMMAND gzip -9 --no-name ${share}/man/man1/steno.1 COMMAND_ERROR_IS_FATAL ANY)
    file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()
