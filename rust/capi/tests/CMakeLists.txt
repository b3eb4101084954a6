cmake_minimum_required(VERSION 3.16)
project(brisktok_tests CXX)
find_package(brisktok 0.1 REQUIRED)
set(CMAKE_CXX_STANDARD 17)
add_compile_options(-Wall -Wextra -Werror -pedantic)

add_library(threads OBJECT threads.cpp)
target_include_directories(threads PRIVATE
  $<TARGET_PROPERTY:brisktok::brisktok,INTERFACE_INCLUDE_DIRECTORIES>)
add_executable(shared)
target_link_libraries(shared threads brisktok::brisktok pthread)
add_executable(static)
target_link_libraries(static threads brisktok::static)
