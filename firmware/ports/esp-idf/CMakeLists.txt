cmake_minimum_required(VERSION 3.16)

# `sublet firmware build` passes its own.
if(NOT DEFINED PROJECT_VER)
  set(PROJECT_VER "dev")
endif()

set(EXTRA_COMPONENT_DIRS "${CMAKE_CURRENT_LIST_DIR}/sublet")
set(COMPONENTS main)

include($ENV{IDF_PATH}/tools/cmake/project.cmake)
project(sublet)
