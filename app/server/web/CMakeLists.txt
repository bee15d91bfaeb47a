target_sources(steno_app PRIVATE web.c)

# web.c lists the same files.
foreach(file index.html style.css icon.svg main.js api.js microphone.js capture.js transcript.js waveform.js)
    string(MAKE_C_IDENTIFIER web_${file} symbol)
    list(APPEND page_files ${symbol} ${file})
endforeach()
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
steno_embed(steno_app ${page_files})
