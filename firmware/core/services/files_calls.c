/* The host calls on files, and who may make them. */
#include "files.h"
#include "sharing.h"
#include "slow_calls.h"

static size_t own_slot(const sublet_request *request) {
  return sublet_slot_of(request->device, request->task);
}

static sublet_shelf *own_shelf(const sublet_request *request) {
  return ((sublet_files *)request->state)->shelves[own_slot(request)];
}

/* False if the task has its share of flash files, or the device has no key left. */
static bool choose_key(const sublet_files *files, const sublet_shelf *shelf, uint8_t *key) {
  size_t count = 0;
  for (size_t index = 0; index < SUBLET_MAX_FILES; index++) {
    if (shelf->files[index].is_in_flash) count++;
  }
  for (*key = 0; *key < SUBLET_FILE_KEYS; ++*key) {
    if ((files->taken_keys & 1U << *key) == 0) return count < SUBLET_MAX_FLASH_FILES;
  }
  return false;
}

static int32_t create(const sublet_request *request, const char *name, bool is_in_flash,
                      sublet_file **created) {
  sublet_files *files = request->state;
  sublet_shelf *shelf = own_shelf(request);
  sublet_file *file = sublet_files_find(shelf, "");
  uint8_t key = 0;
  if (file == NULL || (is_in_flash && !choose_key(files, shelf, &key))) return SUBLET_FULL;

  const uint8_t slot = (uint8_t)own_slot(request);
  *file = (sublet_file){.is_in_flash = is_in_flash, .key = key, .owner_slot = slot};
  file->access[slot] = SUBLET_FILE_ACCESS;
  memcpy(file->name, name, strlen(name));
  const sublet_bytes empty = {0};
  const int32_t failure = sublet_files_write(request->device, files, file, empty, request->task);
  if (failure != 0) {
    sublet_files_forget(files, file);
    return failure;
  }
  if (is_in_flash) files->taken_keys |= 1U << key;
  files->has_new_totals = true;
  *created = file;
  return 0;
}

/* A key that could not be read may hold the file, which must not then be made a second time. */
static int32_t absence(const sublet_files *files) {
  return files->known_keys == UINT32_MAX ? SUBLET_NOT_FOUND : SUBLET_UNAVAILABLE;
}

static int32_t find_or_create(const sublet_request *request, const sublet_task *owner,
                              const char *name, sublet_file **file) {
  sublet_files *files = request->state;
  const uint32_t mode = request->arguments[0];
  *file = sublet_files_find(files->shelves[sublet_slot_of(request->device, owner)], name);
  if (*file != NULL) {
    const uint32_t lacking = mode & SUBLET_FILE_ACCESS & ~(*file)->access[own_slot(request)];
    return lacking == 0 ? 0 : SUBLET_DENIED;
  }
  // Even a peer does not learn the names of files that it was not granted.
  if (owner != request->task) return SUBLET_DENIED;
  const bool may_create = (mode & (SUBLET_FILE_CREATE_IN_RAM | SUBLET_FILE_CREATE_IN_FLASH)) != 0;
  if (!may_create || absence(files) != SUBLET_NOT_FOUND) return absence(files);
  return create(request, name, (mode & SUBLET_FILE_CREATE_IN_FLASH) != 0, file);
}

static sublet_descriptor *find_descriptor(sublet_shelf *shelf, const sublet_sandbox *holder,
                                          int32_t number) {
  for (size_t index = 0; shelf != NULL && index < SUBLET_MAX_DESCRIPTORS; index++) {
    sublet_descriptor *open = &shelf->descriptors[index];
    if (open->holder == holder && open->number == number) return open;
  }
  return NULL;
}

static int32_t open_file(const sublet_request *request) {
  if (!sublet_may(request, "files", NULL)) return SUBLET_DENIED;
  sublet_task *owner = NULL;
  int32_t failure = sublet_sharing_find_task(request, request->buffers[0], &owner);
  if (failure != 0) return failure;

  const uint32_t mode = request->arguments[0];
  const uint8_t access = mode & SUBLET_FILE_ACCESS;
  char name[SUBLET_NAME_SIZE];
  if (access == 0 || mode - access > SUBLET_FILE_CREATE_IN_FLASH) return SUBLET_INVALID;
  if (!sublet_read_name(request->buffers[1], name, sizeof name)) return SUBLET_INVALID;

  sublet_shelf *shelf = sublet_files_shelf(request->state, own_slot(request));
  if (shelf == NULL) return SUBLET_UNAVAILABLE;
  sublet_descriptor *vacant = find_descriptor(shelf, NULL, 0);
  if (vacant == NULL) return SUBLET_FULL;
  sublet_file *file = NULL;
  failure = find_or_create(request, owner, name, &file);
  if (failure != 0) return failure;

  // Numbers count up, so that a closed descriptor does not come to mean another file.
  shelf->last_number = shelf->last_number % INT32_MAX + 1;
  *vacant = (sublet_descriptor){file, request->caller, shelf->last_number, access};
  return vacant->number;
}

/* The one that the call names, if the calling sandbox holds it with that access. */
static sublet_descriptor *descriptor_for(const sublet_request *request, uint8_t access) {
  const int32_t number = (int32_t)request->arguments[0];
  sublet_descriptor *open = find_descriptor(own_shelf(request), request->caller, number);
  return open != NULL && (open->access & access) != 0 ? open : NULL;
}

static int32_t read_file(const sublet_request *request) {
  const sublet_descriptor *open = descriptor_for(request, SUBLET_FILE_READ);
  if (open == NULL) return SUBLET_DENIED;
  const uint32_t offset = request->arguments[1];
  return sublet_files_read(open->file, offset, request->buffers[0]);
}

static int32_t write_file(const sublet_request *request) {
  const sublet_descriptor *open = descriptor_for(request, SUBLET_FILE_WRITE);
  if (open == NULL) return SUBLET_DENIED;
  return sublet_files_write(request->device, request->state, open->file, request->buffers[0],
                            request->task);
}

static int32_t close_file(const sublet_request *request) {
  sublet_descriptor *open = descriptor_for(request, SUBLET_FILE_ACCESS);
  if (open == NULL) return SUBLET_DENIED;
  *open = (sublet_descriptor){0};
  return 0;
}

/* The caller's own file, which the call's first buffer names. */
static int32_t find_own(const sublet_request *request, sublet_file **file) {
  char name[SUBLET_NAME_SIZE];
  if (!sublet_may(request, "files", NULL)) return SUBLET_DENIED;
  if (!sublet_read_name(request->buffers[0], name, sizeof name)) return SUBLET_INVALID;
  *file = sublet_files_find(own_shelf(request), name);
  return *file != NULL ? 0 : absence(request->state);
}

static int32_t set_grant(const sublet_request *request, sublet_file *file, size_t slot) {
  sublet_files *files = request->state;
  const uint8_t access = (uint8_t)request->arguments[0];
  const uint8_t kept = file->access[slot] & access;

  // What is taken away goes first, whatever the quotas say and even if flash fails.
  if (kept != file->access[slot]) file->is_stale = file->is_in_flash;
  sublet_files_set_access(files, file, slot, kept);
  int32_t failure = 0;
  if (file->is_stale) failure = sublet_files_store_grants(request->device, files, file, NULL);
  if (failure != 0 || access == kept) return failure;

  file->access[slot] = access;
  failure = sublet_files_store_grants(request->device, files, file, request->task);
  if (failure != 0) file->access[slot] = kept;
  return failure;
}

static int32_t grant_file(const sublet_request *request) {
  sublet_file *file = NULL;
  sublet_task *grantee = NULL;
  int32_t failure = find_own(request, &file);
  if (failure == 0) failure = sublet_sharing_find_task(request, request->buffers[1], &grantee);
  if (failure != 0) return failure;
  if (grantee == request->task || request->arguments[0] > SUBLET_FILE_ACCESS) {
    return SUBLET_INVALID;
  }
  return set_grant(request, file, sublet_slot_of(request->device, grantee));
}

static int32_t remove_file(const sublet_request *request) {
  sublet_files *files = request->state;
  sublet_file *file = NULL;
  const int32_t failure = find_own(request, &file);
  if (failure != 0) return failure;
  if (file->is_in_flash && !sublet_files_erase_key(files, file->key)) {
    return SUBLET_UNAVAILABLE;
  }
  sublet_files_forget(files, file);
  files->has_new_totals = true;
  return 0;
}

/* Flash is slow, and the caller pays for it even past the end of its slice. */
static sublet_call_outcome serve(const sublet_request *request) {
  static int32_t (*const ACTIONS[SUBLET_FILE_CALL_COUNT])(const sublet_request *) = {
      open_file, read_file, write_file, close_file, grant_file, remove_file,
  };
  return sublet_serve_slow(request, ACTIONS[request->caller->call.number - SUBLET_CALL_FILE_OPEN]);
}

/* In the order of their numbers, as ACTIONS is. */
const sublet_host_call sublet_file_calls[SUBLET_FILE_CALL_COUNT] = {
    {SUBLET_CALL_FILE_OPEN, 2, serve},  {SUBLET_CALL_FILE_READ, 1, serve},
    {SUBLET_CALL_FILE_WRITE, 1, serve}, {SUBLET_CALL_FILE_CLOSE, 0, serve},
    {SUBLET_CALL_FILE_GRANT, 2, serve}, {SUBLET_CALL_FILE_REMOVE, 1, serve},
};
