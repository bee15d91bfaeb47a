target_sources(steno_objects PRIVATE
    attention.c backend.c copy.c depthwise.c effort.c floor.c heap.c linear.c matrix.c select.c share.c store.c
    float.c integer.c kernels.c rows.c)

function(add_simd_init source)
    target_sources(steno_objects PRIVATE ${source})
    set_source_files_properties(kernels.c TARGET_DIRECTORY steno_objects PROPERTIES COMPILE_DEFINITIONS STENO_SIMD)
endfunction()

# add_isa_level(SOURCE MSVC_FLAG FLAG...): only that file is compiled for the instruction set.
function(add_isa_level source msvc_flag)
    target_sources(steno_objects PRIVATE ${source})
    set(flags ${ARGN})
    if(CMAKE_C_COMPILER_ID STREQUAL "MSVC")
        set(flags ${msvc_flag})
    elseif(STENO_SANITIZE)
        # These checks keep a tile's sums out of registers, and then take minutes to compile. ASan's others stay.
        list(APPEND flags -fno-sanitize=undefined,thread -fno-sanitize-address-use-after-scope)
    endif()
    set_source_files_properties(${source} TARGET_DIRECTORY steno_objects PROPERTIES COMPILE_OPTIONS "${flags}")
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
    set(avx2 -mavx2 -mfma -mf16c)
    set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)
    add_simd_init(x86/x86.c)
    add_isa_level(x86/avx2.c /arch:AVX2 ${avx2})
    add_isa_level(x86/avx_vnni.c /arch:AVX2 ${avx2} -mavxvnni)
    add_isa_level(x86/avx512.c /arch:AVX512 ${avx512})
    # GCC 12's AMX intrinsics do not assemble where a long has 32 bits.
    include(CheckCSourceCompiles)
    check_c_source_compiles([[
        #include <immintrin.h>
        #ifdef __GNUC__
        __attribute__((target("amx-tile")))
        #endif
        int main(int count, char **words) { _tile_loadd(0, words, count); return 0; }]] STENO_HAVE_AMX)
    if(STENO_HAVE_AMX)
        add_isa_level(x86/amx.c /arch:AVX512 ${avx512} -mamx-tile -mamx-int8)
        set_source_files_properties(x86/x86.c TARGET_DIRECTORY steno_objects PROPERTIES COMPILE_DEFINITIONS STENO_AMX)
    endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
    add_simd_init(arm/arm.c)
    add_isa_level(arm/neon.c "")
    add_isa_level(arm/dotprod.c "" -march=armv8.2-a+dotprod)
    add_isa_level(arm/i8mm.c "" -march=armv8.2-a+dotprod+i8mm)
endif()
