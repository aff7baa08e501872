cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

set(PARTS core qt metrics CACHE STRING "The parts to build a program for")
find_package(lumapool 0.1 REQUIRED)
foreach(part IN LISTS PARTS)
  add_executable(${part} ${part}.cc)
  target_link_libraries(${part} PRIVATE lumapool::${part})
endforeach()
