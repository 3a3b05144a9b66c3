// Children that run within your memory, time and rights. docs/partitions.md is the manual.

@external('sublet', 'child_start')
declare function childStart(
  name: usize,
  nameSize: usize,
  rights: usize,
  rightsSize: usize,
  block: usize,
  blockSize: usize,
): i32;

@external('sublet', 'child_run')
declare function childRun(child: i32, loanUs: u32): i32;

@external('sublet', 'child_stop')
declare function childStop(child: i32): i32;

@external('sublet', 'memory_bytes')
declare function memoryBytes(): usize;

/** Why `runChild` has returned. */
export enum ChildState {
  Returned,
  Yielded,
  /** These two go on once their time or their data has come, and you run them again. */
  Sleeping,
  Waiting,
  OutOfTime,

  /** This and all above it are faults. The child is gone. */
  Faulted = 16,
  OutOfBounds = 16,
  StackOverflow,
  DivisionByZero,
  IntegerOverflow,
  InvalidConversion,
  Unreachable,
  BadIndirectCall,
  BadPointer,
  CallRefused,
}

/**
 * Sets up one of the task's child programs, with the bytes at `block` as all its memory, zeroed.
 * Take them from `memory.data(size)`, which is never collected. `rights` are some of your own, such
 * as 'messages sensor:temperature'. Gives a handle above zero, or a failure.
 */
export function startChild(name: string, rights: string, block: usize, blockSize: usize): i32 {
  const nameBytes = String.UTF8.encode(name);
  const rightsBytes = String.UTF8.encode(rights);
  return childStart(
    changetype<usize>(nameBytes),
    nameBytes.byteLength,
    changetype<usize>(rightsBytes),
    rightsBytes.byteLength,
    block,
    blockSize,
  );
}

/** Lends the child up to this much of your CPU time. Gives a `ChildState`, or a failure. */
export function runChild(child: i32, loanUs: u32): i32 {
  return childRun(child, loanUs);
}

/** Stops its descendants too. The block keeps what the child left there. */
export function stopChild(child: i32): i32 {
  return childStop(child);
}

/** In a child, the address of its block's last `size` bytes, where its parent can leave work. */
export function endOfBlock(size: usize): usize {
  return memoryBytes() - size;
}
