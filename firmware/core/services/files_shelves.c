#include "files.h"

#include <stdlib.h>
#include <string.h>

sublet_shelf *sublet_files_shelf(sublet_files *files, size_t slot) {
  if (files->shelves[slot] == NULL) files->shelves[slot] = calloc(1, sizeof(sublet_shelf));
  return files->shelves[slot];
}

sublet_file *sublet_files_find(sublet_shelf *shelf, const char *name) {
  for (size_t index = 0; shelf != NULL && index < SUBLET_MAX_FILES; index++) {
    if (strcmp(shelf->files[index].name, name) == 0) return &shelf->files[index];
  }
  return NULL;
}

void sublet_files_set_access(sublet_files *files, sublet_file *file, size_t slot, uint8_t access) {
  file->access[slot] = access;
  sublet_shelf *shelf = files->shelves[slot];
  for (size_t index = 0; shelf != NULL && index < SUBLET_MAX_DESCRIPTORS; index++) {
    sublet_descriptor *open = &shelf->descriptors[index];
    if (open->file == file && (open->access & ~access) != 0) *open = (sublet_descriptor){0};
  }
}

void sublet_files_forget(sublet_files *files, sublet_file *file) {
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    sublet_files_set_access(files, file, slot, 0);
  }
  sublet_release(file->bytes);
  *file = (sublet_file){0};
}
