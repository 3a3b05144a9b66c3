/*
 * What a task may do: the rights that every task has, and then its grants. A right's place in that
 * list is its bit in a sandbox's `withheld_rights`.
 */
#ifndef SUBLET_RIGHTS_H
#define SUBLET_RIGHTS_H

#include "json_reader.h"
#include "sublet/service.h"

/* Takes the list from desired state, and says whether it differs from the task's present one. */
bool sublet_rights_replace(sublet_task *task, const cJSON *grants);

/* The bit of `kind:name`, or with a NULL name of `kind`. Zero if the task has no such right. */
uint32_t sublet_right_bit(const sublet_task *task, const char *kind, const char *name);

/* The right whose bit is `1 << index`, or NULL past the last. */
const char *sublet_right_at(const sublet_task *task, size_t index);

#endif
