# Somebody's project, with no build type, that fetches steno from the git repository REPOSITORY at COMMIT.
cmake_minimum_required(VERSION 3.25)
project(somebody LANGUAGES C)

include(FetchContent)
FetchContent_Declare(steno GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
FetchContent_MakeAvailable(steno)

foreach(library steno static)
    add_executable(with_${library} ${steno_SOURCE_DIR}/examples/file.c)
    target_link_libraries(with_${library} PRIVATE steno::${library})
endforeach()
