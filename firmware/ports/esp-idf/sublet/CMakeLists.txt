get_filename_component(core "${CMAKE_CURRENT_LIST_DIR}/../../../core" ABSOLUTE)

idf_component_register(
  SRC_DIRS src "${core}/src" "${core}/services"
  INCLUDE_DIRS include "${core}/include"
  PRIV_INCLUDE_DIRS "${core}/src"
  PRIV_REQUIRES app_update bootloader_support esp_app_format esp_driver_gpio esp_driver_tsens
                esp_event esp_netif esp_partition esp_timer esp_wifi json mbedtls mqtt nvs_flash
                nvs_sec_provider)

target_compile_definitions(${COMPONENT_LIB} PUBLIC SUBLET_MAX_TASKS=${CONFIG_SUBLET_MAX_TASKS})

# Only image_services.c refers to a service, so the linker takes nothing of one that it leaves out.
foreach(service SECRETS SENSORS MESSAGES MAILBOXES FILES PARTITIONS TRUSTED DEVICE_CALLS
                ATTESTATION RECEIPTS)
  if(CONFIG_SUBLET_WITHOUT_${service})
    target_compile_definitions(${COMPONENT_LIB} PRIVATE SUBLET_WITHOUT_${service})
  endif()
endforeach()

# `sublet firmware build` passes the object files of a fleet's programs.
if(SUBLET_PROGRAM_OBJECTS)
  target_sources(${COMPONENT_LIB} PRIVATE ${SUBLET_PROGRAM_OBJECTS})
else()
  target_sources(${COMPONENT_LIB} PRIVATE no_programs.c)
endif()

# And a C file with the keys that may sign updates. Without it, the image takes none.
if(SUBLET_RELEASE_KEYS)
  target_sources(${COMPONENT_LIB} PRIVATE ${SUBLET_RELEASE_KEYS})
else()
  target_sources(${COMPONENT_LIB} PRIVATE no_release_keys.c)
endif()
