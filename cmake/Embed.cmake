# steno_embed(TARGET SYMBOL FILE [SYMBOL FILE]...) compiles files into a target, each as
#
#     const uint32_t SYMBOL[];    /* its bytes, then zeros up to a whole word */
#     const size_t SYMBOL_size;   /* in bytes */
#
# Words compile several times faster than bytes, and MSVC takes neither long strings nor assembler.
# Call it once in a folder. The build runs this same file as a script, to write each source.

if(CMAKE_SCRIPT_MODE_FILE)
    file(SIZE ${INPUT} size)
    file(READ ${INPUT} digits HEX)
    math(EXPR missing "(4 - ${size} % 4) % 4")
    string(REPEAT 00 ${missing} padding)
    string(REGEX REPLACE "(..)(..)(..)(..)" "0x\\4\\3\\2\\1,\n" words "${digits}${padding}")
    file(WRITE ${OUTPUT} "#include <stddef.h>\n#include <stdint.h>\n"
        "const size_t ${SYMBOL}_size = ${size};\nconst uint32_t ${SYMBOL}[] = {\n${words}};\n")
    return()
endif()

include_guard(GLOBAL)

function(steno_embed target)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
    set(sources)
    while(ARGN)
        list(POP_FRONT ARGN symbol input)
        cmake_path(ABSOLUTE_PATH input)
        set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
        add_custom_command(OUTPUT ${output} DEPENDS ${input} ${script} VERBATIM
            COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DINPUT=${input} -DOUTPUT=${output} -P ${script})
        list(APPEND sources ${output})
    endwhile()
    # A command is run only by a target of its own folder.
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
    add_custom_target(${target}_embed_${folder} DEPENDS ${sources})
    add_dependencies(${target} ${target}_embed_${folder})
    target_sources(${target} PRIVATE ${sources})
endfunction()
