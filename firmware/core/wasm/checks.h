/*
 * The checks on memory and stack. This is included partway through wasm2c's output, after that has
 * defined its macros and before it uses them.
 */
#ifndef SUBLET_WASM_CHECKS_H
#define SUBLET_WASM_CHECKS_H

#include "wasm-rt.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The sandbox needs a little-endian processor."
#endif

#define SUBLET_INLINE static inline __attribute__((always_inline))

/* Stack */

#if defined(__x86_64__)
#define SUBLET_READ_STACK_POINTER "mov %%rsp, %0"
#elif defined(__i386__)
#define SUBLET_READ_STACK_POINTER "mov %%esp, %0"
#elif defined(__aarch64__) || defined(__arm__) || defined(__XTENSA__)
#define SUBLET_READ_STACK_POINTER "mov %0, sp"
#elif defined(__riscv)
#define SUBLET_READ_STACK_POINTER "mv %0, sp"
#else
#error "The sandbox cannot read this processor's stack pointer."
#endif

/* Every function that calls another begins with this, once its own frame is in place. */
SUBLET_INLINE void sublet_check_stack(uintptr_t limit) {
  uintptr_t stack_pointer;
  __asm__ volatile(SUBLET_READ_STACK_POINTER : "=r"(stack_pointer));
  if (UNLIKELY(stack_pointer < limit)) sublet_sandbox_trap(SUBLET_TRAP_STACK_OVERFLOW);
}

#define SUBLET_CHECK_STACK sublet_check_stack(((sublet_instance *)instance)->stack_limit)

/* Memory */

/* `address` already holds the instruction's offset, added in 64 bits so that it cannot wrap. */
SUBLET_INLINE uint8_t *sublet_locate(const wasm_rt_memory_t *memory, uint64_t address,
                                     unsigned width) {
  if (UNLIKELY(address >= memory->ends[__builtin_ctz(width)])) {
    sublet_sandbox_trap(SUBLET_TRAP_OUT_OF_BOUNDS);
  }
  return memory->data + (size_t)address;
}

#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)
#define SUBLET_ANY_ALIGNMENT_WORKS
#endif

#if defined(SUBLET_ANY_ALIGNMENT_WORKS) && !defined(SUBLET_STRICT_ALIGNMENT)

#define SUBLET_READ(value, bytes) __builtin_memcpy(&(value), bytes, sizeof(value))
#define SUBLET_WRITE(bytes, value) __builtin_memcpy(bytes, &(value), sizeof(value))

#else

/*
 * A module's alignment hints may lie, and a misaligned access can fault on these processors. Bytes
 * are always safe but slow, so they are kept for addresses that need them.
 */
__attribute__((noinline, cold, unused)) static uint64_t sublet_read_bytes(const uint8_t *bytes,
                                                                          unsigned width) {
  uint64_t bits = 0;
  while (width-- > 0) {
    bits = bits << 8 | bytes[width];
  }
  return bits;
}

__attribute__((noinline, cold, unused)) static void
sublet_write_bytes(uint8_t *bytes, unsigned width, uint64_t bits) {
  for (unsigned i = 0; i < width; i++, bits >>= 8) {
    bytes[i] = (uint8_t)bits;
  }
}

#define SUBLET_IS_ALIGNED(bytes, value) LIKELY((uintptr_t)(bytes) % sizeof(value) == 0)
#define SUBLET_ALIGNED(bytes, value) __builtin_assume_aligned(bytes, sizeof(value))

#define SUBLET_READ(value, bytes)                                                                  \
  if (SUBLET_IS_ALIGNED(bytes, value)) {                                                           \
    __builtin_memcpy(&(value), SUBLET_ALIGNED(bytes, value), sizeof(value));                       \
  } else {                                                                                         \
    uint64_t bits = sublet_read_bytes(bytes, sizeof(value));                                       \
    __builtin_memcpy(&(value), &bits, sizeof(value));                                              \
  }

#define SUBLET_WRITE(bytes, value)                                                                 \
  if (SUBLET_IS_ALIGNED(bytes, value)) {                                                           \
    __builtin_memcpy(SUBLET_ALIGNED(bytes, value), &(value), sizeof(value));                       \
  } else {                                                                                         \
    uint64_t bits = 0;                                                                             \
    __builtin_memcpy(&bits, &(value), sizeof(value));                                              \
    sublet_write_bytes(bytes, sizeof(value), bits);                                                \
  }

#endif

/* wasm2c's own versions also force each load to happen, which only guard pages need. */
#undef DEFINE_LOAD
#define DEFINE_LOAD(name, stored_type, extended_type, result_type, force_read)                     \
  SUBLET_INLINE result_type name##_default32(const wasm_rt_memory_t *memory, uint64_t address) {   \
    stored_type stored;                                                                            \
    const uint8_t *bytes = sublet_locate(memory, address, sizeof stored);                          \
    SUBLET_READ(stored, bytes);                                                                    \
    return (result_type)(extended_type)stored;                                                     \
  }

#undef DEFINE_STORE
#define DEFINE_STORE(name, stored_type, given_type)                                                \
  SUBLET_INLINE void name##_default32(const wasm_rt_memory_t *memory, uint64_t address,            \
                                      given_type given) {                                          \
    stored_type stored = (stored_type)given;                                                       \
    uint8_t *bytes = sublet_locate(memory, address, sizeof stored);                                \
    SUBLET_WRITE(bytes, stored);                                                                   \
  }

#endif
