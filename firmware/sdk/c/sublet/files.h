/* Small files in RAM or flash, which a task may share. docs/files.md is the manual. */
#ifndef SUBLET_FILES_H
#define SUBLET_FILES_H

#include "../sublet.h"

enum { SUBLET_MAX_FILE_BYTES = 1024 };

enum {
  SUBLET_FILE_READ = 1,
  SUBLET_FILE_WRITE = 2,
  /* Add one of these to make an empty file of your own, if there is none of that name. */
  SUBLET_FILE_CREATE_IN_RAM = 4,
  SUBLET_FILE_CREATE_IN_FLASH = 8,
};

SUBLET_HOST_CALL("file_open")
int32_t sublet_file_open_bytes(const char *owner, size_t owner_size, const char *name,
                               size_t name_size, uint32_t mode);

SUBLET_HOST_CALL("file_read")
int32_t sublet_file_read_bytes(void *bytes, size_t size, int32_t file, uint32_t offset);

SUBLET_HOST_CALL("file_write")
int32_t sublet_file_write_bytes(const void *bytes, size_t size, int32_t file);

SUBLET_HOST_CALL("file_grant")
int32_t sublet_file_grant_bytes(const char *name, size_t name_size, const char *peer,
                                size_t peer_size, uint32_t access);

SUBLET_HOST_CALL("file_remove") int32_t sublet_file_remove_bytes(const char *name, size_t size);

/* Gives a descriptor above zero, or a failure. `owner` is a peer's id, or "" for your own task. */
static inline int32_t sublet_file_open(const char *owner, const char *name, uint32_t mode) {
  return sublet_file_open_bytes(owner, strlen(owner), name, strlen(name), mode);
}

/* Gives how many bytes it read, or a failure. */
static inline int32_t sublet_file_read(int32_t file, uint32_t offset, void *bytes, size_t size) {
  return sublet_file_read_bytes(bytes, size, file, offset);
}

/* Replaces the whole content, or else changes nothing and gives a failure. */
static inline int32_t sublet_file_write(int32_t file, const void *bytes, size_t size) {
  return sublet_file_write_bytes(bytes, size, file);
}

SUBLET_HOST_CALL("file_close") int32_t sublet_file_close(int32_t file);

/* Sets what a peer may do with your file: read, write, both, or with zero nothing. */
static inline int32_t sublet_file_grant(const char *name, const char *peer, uint32_t access) {
  return sublet_file_grant_bytes(name, strlen(name), peer, strlen(peer), access);
}

static inline int32_t sublet_file_remove(const char *name) {
  return sublet_file_remove_bytes(name, strlen(name));
}

#endif
