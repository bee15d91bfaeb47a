# A project of its own, on an installed steno:
#
#     cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/examples
cmake_minimum_required(VERSION 3.25)
project(steno_examples LANGUAGES C)

find_package(steno 0.1 REQUIRED)

add_executable(transcribe_file file.c)
target_link_libraries(transcribe_file PRIVATE steno::steno) # or steno::static

add_executable(transcribe_live live.c)
target_link_libraries(transcribe_live PRIVATE steno::steno)
