// The same limits as in firmware/core/services/partitions.h.

export const MAX_CHILD_PROGRAMS = 4;
/** Of one task, at all depths. */
export const MAX_CHILDREN = 8;
export const MAX_CHILD_DEPTH = 3;
/** What a running child takes of its task's stack, besides its own. */
export const CHILD_OVERHEAD_BYTES = 3072;
