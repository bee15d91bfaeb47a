target_sources(steno_objects PRIVATE
    attention.c backend.c depthwise.c heap.c linear.c matrix.c select.c share.c store.c
    float.c integer.c kernels.c rows.c)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
    set(avx2_sources x86/float_avx2.c x86/integer_avx2.c x86/rows_avx2.c)
    target_sources(steno_objects PRIVATE x86/x86.c ${avx2_sources})
    set_source_files_properties(kernels.c TARGET_DIRECTORY steno_objects PROPERTIES COMPILE_DEFINITIONS STENO_X86)
    set_source_files_properties(${avx2_sources} TARGET_DIRECTORY steno_objects
        PROPERTIES COMPILE_OPTIONS "$<IF:$<BOOL:${MSVC}>,/arch:AVX2,-mavx2;-mfma;-mf16c>")
endif()
