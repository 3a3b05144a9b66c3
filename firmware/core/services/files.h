/* Shared files, as the service's parts see them. docs/files.md is the manual. */
#ifndef SUBLET_FILES_H
#define SUBLET_FILES_H

#include "sublet/service.h"

enum {
  SUBLET_FILE_READ = 1,
  SUBLET_FILE_WRITE = 2,
  SUBLET_FILE_ACCESS = SUBLET_FILE_READ | SUBLET_FILE_WRITE,
  SUBLET_FILE_CREATE_IN_RAM = 4,
  SUBLET_FILE_CREATE_IN_FLASH = 8,

  SUBLET_MAX_FILE_BYTES = 1024,
  /* These five are for each task. */
  SUBLET_MAX_FILES = 4,
  SUBLET_MAX_FLASH_FILES = 2,
  SUBLET_MAX_DESCRIPTORS = 8,
  SUBLET_FILE_ROOM_BYTES = 1536,
  SUBLET_FILE_WEAR_BYTES_PER_HOUR = 4096,

  /* The most that NVS adds to a value within one page. */
  SUBLET_FILE_OVERHEAD_BYTES = 96,
  /* The same in every build, as each must find what another stored. */
  SUBLET_FILE_KEYS = 32,
};

typedef struct {
  /* Empty in a free entry. */
  char name[SUBLET_NAME_SIZE];
  bool is_in_flash;
  uint8_t key;
  /* Flash still has a grant that has ended. */
  bool is_stale;
  uint8_t owner_slot;
  /* What each slot's task was granted. */
  uint8_t access[SUBLET_MAX_TASKS];
  uint16_t size;
  /* In flash only, as it was last stored. */
  uint16_t header_size;
  /* In RAM only. */
  uint8_t *bytes;
} sublet_file;

typedef struct {
  /* NULL in a free entry. */
  sublet_file *file;
  const sublet_sandbox *holder;
  int32_t number;
  uint8_t access;
} sublet_descriptor;

/* One task's files and descriptors. */
typedef struct {
  sublet_file files[SUBLET_MAX_FILES];
  sublet_descriptor descriptors[SUBLET_MAX_DESCRIPTORS];
  int32_t last_number;
} sublet_shelf;

typedef struct {
  /* Each is from the heap, at its first use. */
  sublet_shelf *shelves[SUBLET_MAX_TASKS];
  uint32_t placements[SUBLET_MAX_TASKS];
  /* A bit for each key: those that were read since the boot, are in use, and await erasing. */
  uint32_t known_keys;
  uint32_t taken_keys;
  uint32_t doomed_keys;
  /* When to repeat flash work that failed. Zero if there is none. */
  uint64_t retry_at_us;
  bool has_new_totals;
  uint64_t describe_at_us;
} sublet_files;

/* files_shelves.c */

/* NULL if the heap is short. */
sublet_shelf *sublet_files_shelf(sublet_files *files, size_t slot);

/* The empty name finds a free entry. `shelf` may be NULL. */
sublet_file *sublet_files_find(sublet_shelf *shelf, const char *name);

/* Also closes that task's descriptors which could do more. It stores nothing. */
void sublet_files_set_access(sublet_files *files, sublet_file *file, size_t slot, uint8_t access);

/* Closes its descriptors, and frees its entry. It leaves flash alone. */
void sublet_files_forget(sublet_files *files, sublet_file *file);

/* files_store.c. Those that give a number give a failure, or else zero or a size. */

int32_t sublet_files_read(const sublet_file *file, uint32_t offset, sublet_bytes into);

/* Replaces the content, within the owner's room. `payer` bears the wear. */
int32_t sublet_files_write(sublet_device *device, sublet_files *files, sublet_file *file,
                           sublet_bytes content, sublet_task *payer);

/* Stores the file's present grants. With no `payer`, no quota can refuse that. */
int32_t sublet_files_store_grants(sublet_device *device, sublet_files *files, sublet_file *file,
                                  sublet_task *payer);

bool sublet_files_erase_key(sublet_files *files, uint8_t key);

/* Reads the keys that are not yet known, and brings flash into line with what is in RAM. */
void sublet_files_tidy(sublet_device *device, sublet_files *files);

/* files_record.c */

size_t sublet_files_header_size(const sublet_device *device, const sublet_file *file);
void sublet_files_write_header(const sublet_device *device, const sublet_files *files,
                               const sublet_file *file, uint8_t *header);

/* False if the record is malformed, or its owner's placement has ended. */
bool sublet_files_parse(sublet_device *device, const sublet_files *files, sublet_bytes record,
                        sublet_file *file);

/* files_calls.c */

enum { SUBLET_FILE_CALL_COUNT = 6 };
extern const sublet_host_call sublet_file_calls[SUBLET_FILE_CALL_COUNT];

#endif
