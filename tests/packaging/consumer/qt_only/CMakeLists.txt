cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

add_executable(app ../qt.cc)
find_package(lumapool 0.1 REQUIRED COMPONENTS qt)
target_link_libraries(app PRIVATE lumapool::qt)
