#include "folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "power.h"

enum { KEY_PATH_SIZE = sizeof "flash/" + 15, LARGEST_FILE_BYTES = 1024 * 1024 };

static const char DRAFT_PATH[] = "draft";

void folder_enter(const char *dir) {
  /* Flash can hold a network's password. */
  umask(077);
  if (chdir(dir) != 0 || (mkdir("flash", 0700) != 0 && errno != EEXIST)) {
    power_fail("Cannot use the folder %s: %s.", dir, strerror(errno));
  }
  /* It stays open, so that the lock lasts exactly as long as the process. */
  int folder = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0) return;
  if (errno == EWOULDBLOCK) power_fail("Another device is running in %s.", dir);
  power_fail("Cannot lock the folder %s: %s.", dir, strerror(errno));
}

static char *read_whole(FILE *file, size_t *size) {
  struct stat facts;
  if (fstat(fileno(file), &facts) != 0 || facts.st_size > LARGEST_FILE_BYTES) return NULL;
  *size = (size_t)facts.st_size;
  char *data = calloc(*size + 1, 1);
  if (data != NULL && fread(data, 1, *size, file) == *size) return data;
  free(data);
  return NULL;
}

sublet_load_result folder_read(const char *path, char **data, size_t *size) {
  FILE *file = fopen(path, "rbe");
  if (file == NULL) return errno == ENOENT ? SUBLET_LOAD_MISSING : SUBLET_LOAD_FAILED;
  *data = read_whole(file, size);
  (void)fclose(file);
  return *data != NULL ? SUBLET_LOAD_OK : SUBLET_LOAD_FAILED;
}

bool folder_write(const char *path, const void *data, size_t size) {
  FILE *draft = fopen(DRAFT_PATH, "wbe");
  if (draft == NULL) return false;
  bool is_whole =
      fwrite(data, 1, size, draft) == size && fflush(draft) == 0 && fdatasync(fileno(draft)) == 0;
  return fclose(draft) == 0 && is_whole && rename(DRAFT_PATH, path) == 0;
}

static bool path_of(const char *key, char path[KEY_PATH_SIZE]) {
  return snprintf(path, KEY_PATH_SIZE, "flash/%s", key) < KEY_PATH_SIZE;
}

sublet_load_result sublet_port_load(const char *key, char **data, size_t *size) {
  char path[KEY_PATH_SIZE];
  return path_of(key, path) ? folder_read(path, data, size) : SUBLET_LOAD_FAILED;
}

bool sublet_port_store(const char *key, const void *data, size_t size) {
  char path[KEY_PATH_SIZE];
  return path_of(key, path) && folder_write(path, data, size);
}

bool sublet_port_erase(const char *key) {
  char path[KEY_PATH_SIZE];
  return path_of(key, path) && (unlink(path) == 0 || errno == ENOENT);
}
