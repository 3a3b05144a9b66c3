cmake_minimum_required(VERSION 3.16)

# `sublet firmware build` passes its own.
if(NOT DEFINED PROJECT_VER)
  set(PROJECT_VER "dev")
endif()

set(EXTRA_COMPONENT_DIRS "${CMAKE_CURRENT_LIST_DIR}/sublet")
set(COMPONENTS main)

include($ENV{IDF_PATH}/tools/cmake/project.cmake)
project(sublet)

# Kconfig offers a security version only with anti-rollback, which burns fuses. The core needs none.
if(SUBLET_SECURITY_VERSION AND NOT CONFIG_BOOTLOADER_APP_ANTI_ROLLBACK)
  idf_component_get_property(descriptor esp_app_format COMPONENT_LIB)
  target_compile_definitions(${descriptor}
                             PRIVATE CONFIG_BOOTLOADER_APP_SECURE_VERSION=${SUBLET_SECURITY_VERSION})
endif()
