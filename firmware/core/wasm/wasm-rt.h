/*
 * The runtime that wasm2c's output expects, on top of a sandbox. It allocates nothing, and keeps no
 * state outside the instance. wasm2c fixes the names and the order of fields.
 */
#ifndef SUBLET_WASM_RT_H
#define SUBLET_WASM_RT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sublet/sandbox.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* ESP-IDF compiles with -fno-builtin-memcpy, which would make a call of every load. */
#define wasm_rt_memcpy __builtin_memcpy
#define wasm_rt_is_initialized() true

#define wasm_rt_trap sublet_sandbox_trap
#define WASM_RT_TRAP_OOB SUBLET_TRAP_OUT_OF_BOUNDS
#define WASM_RT_TRAP_EXHAUSTION SUBLET_TRAP_STACK_OVERFLOW
#define WASM_RT_TRAP_DIV_BY_ZERO SUBLET_TRAP_DIVISION_BY_ZERO
#define WASM_RT_TRAP_INT_OVERFLOW SUBLET_TRAP_INTEGER_OVERFLOW
#define WASM_RT_TRAP_INVALID_CONVERSION SUBLET_TRAP_INVALID_CONVERSION
#define WASM_RT_TRAP_UNREACHABLE SUBLET_TRAP_UNREACHABLE
#define WASM_RT_TRAP_CALL_INDIRECT SUBLET_TRAP_BAD_INDIRECT_CALL

typedef enum {
  WASM_RT_I32,
  WASM_RT_I64,
  WASM_RT_F32,
  WASM_RT_F64,
  WASM_RT_FUNCREF,
  WASM_RT_EXTERNREF,
} wasm_rt_type_t;

/* Memory */

enum { SUBLET_WASM_PAGE_BYTES = 65536, SUBLET_ACCESS_WIDTHS = 4 };

typedef struct {
  uint8_t *data;
  /* For accesses of 1, 2, 4 and 8 bytes: the first address at which one no longer fits. */
  size_t ends[SUBLET_ACCESS_WIDTHS];
  uint32_t size;
  /* Rounded up, as a program has no way to be told of part of a page. */
  uint32_t pages;
} wasm_rt_memory_t;

/* Whatever the module declares, it gets the bytes that its task reserved. */
#define wasm_rt_allocate_memory(memory, ...) sublet_attach_memory(memory)

static inline void sublet_attach_memory(wasm_rt_memory_t *memory) {
  const sublet_sandbox *sandbox = sublet_sandbox_running();
  uint32_t size = sandbox->memory_bytes;
  memory->data = sandbox->memory;
  memory->size = size;
  memory->pages = size / SUBLET_WASM_PAGE_BYTES + (size % SUBLET_WASM_PAGE_BYTES != 0);
  for (unsigned i = 0; i < SUBLET_ACCESS_WIDTHS; i++) {
    uint32_t width = 1U << i;
    memory->ends[i] = size < width ? 0 : size - width + 1;
  }
}

static inline uint32_t wasm_rt_grow_memory(const wasm_rt_memory_t *memory, uint32_t more_pages) {
  return more_pages == 0 ? memory->pages : UINT32_MAX;
}

/* The sandbox owns memory and tables. */
#define wasm_rt_free_memory(memory) ((void)(memory))
#define wasm_rt_free_funcref_table(table) ((void)(table))

/* Tables */

typedef const char *wasm_rt_func_type_t;
typedef void (*wasm_rt_function_ptr_t)(void);
typedef void *wasm_rt_externref_t;

/* Tail calls are refused, but every reference has a place for one. */
typedef struct {
  wasm_rt_function_ptr_t unused;
} wasm_rt_tailcallee_t;

typedef struct {
  wasm_rt_func_type_t func_type;
  wasm_rt_function_ptr_t func;
  wasm_rt_tailcallee_t func_tailcallee;
  void *module_instance;
} wasm_rt_funcref_t;

typedef struct {
  wasm_rt_funcref_t *data;
  uint32_t size;
} wasm_rt_funcref_table_t;

typedef struct {
  wasm_rt_externref_t *data;
  uint32_t size;
} wasm_rt_externref_table_t;

#define wasm_rt_funcref_null_value ((wasm_rt_funcref_t){0})
#define wasm_rt_externref_null_value NULL

/* The module's one table is part of its instance, which starts zeroed: every entry is null. */
#define wasm_rt_allocate_funcref_table(declared, entries, most_entries)                            \
  (*(declared) = (wasm_rt_funcref_table_t){((sublet_instance *)instance)->table, (entries)})

#endif
