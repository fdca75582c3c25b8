cmake_minimum_required(VERSION 3.28)
project(current C CXX)
set(CMAKE_CXX_STANDARD 23)
add_compile_options(-Wall -Werror)

add_executable(plain plain.c)
target_compile_options(plain PRIVATE -gz=zstd)
target_link_options(plain PRIVATE -gz=zstd)
target_precompile_headers(plain PRIVATE step.h)

add_executable(modern modern.cc)
target_sources(modern PRIVATE FILE_SET CXX_MODULES FILES work.cppm)
