// Stands in for AssemblyScript's runtime, whose allocator takes 1.5 KiB for its own tables and writes
// to the end of a 64 KiB page. This heap grows upwards only when a collection leaves no room, so a
// program needs little more memory than it has in use. Objects never move.
import * as host from 'sublet/host';
import { append, appendCode, appendNumber, send } from 'sublet/line';

const HEADER_BYTES: usize = 16;
const ALIGNMENT: usize = 4;
/** `stackSize` in asconfig.json includes it. */
const FIRST_HEAP_BYTES: usize = 768;
const MAX_OBJECT_BYTES: usize = 1 << 30;
const LEAST_BYTES_BETWEEN_COLLECTIONS: usize = 128;

// Values of `link` that are no address.
const UNMARKED: usize = 0;
const LAST_MARKED: usize = 1;
const UNMANAGED: usize = 2;

// Why `__visit` is called.
const MARKING: u32 = 0;
const PROBING: u32 = 1;

/** It precedes every object, static ones too. The compiler fixes the last two fields. */
@unmanaged
class Header {
  blockBytes: usize;
  /** The next marked object during a collection. */
  link: usize;
  /** In a free block, the next free block. */
  classId: usize;
  objectBytes: usize;
}

// A server measures a module's least memory by where its stack begins. So the first of the heap is
// cut from the top of the compiler's stack, and a program that reserves that least has a heap.
const heapStart: usize = __heap_base - FIRST_HEAP_BYTES;
__stack_pointer -= FIRST_HEAP_BYTES;
// This also has the handler compiled in time: asc adds its own stack checks too late to compile it.
if (__heap_base - __data_end <= FIRST_HEAP_BYTES) __sublet_abort(0, 0, 0, 0);

let heapEnd: usize = heapStart;
let firstFree: usize = 0;
let bytesUntilCollection: isize = LEAST_BYTES_BETWEEN_COLLECTIONS;
let firstMarked: usize = 0;
let lastMarked: usize = 0;
/** Its owner may hold it only by address, which a collection would not see. */
let beingResized: usize = 0;
let foundReference = false;

function align(size: usize): usize {
  return (size + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
}

function at(block: usize): Header {
  return changetype<Header>(block);
}

function headerOf(object: usize): Header {
  return at(object - HEADER_BYTES);
}

/** The lowest free block that is large enough, or zero. */
function takeFreeBlock(blockBytes: usize): usize {
  let previous: usize = 0;
  for (let block = firstFree; block; block = at(block).classId) {
    const header = at(block);
    if (header.blockBytes < blockBytes) {
      previous = block;
      continue;
    }
    let next = header.classId;
    const spareBytes = header.blockBytes - blockBytes;
    if (spareBytes >= HEADER_BYTES) {
      const spare = at(block + blockBytes);
      spare.blockBytes = spareBytes;
      spare.link = UNMARKED;
      spare.classId = next;
      next = block + blockBytes;
      header.blockBytes = blockBytes;
    }
    if (previous) at(previous).classId = next;
    else firstFree = next;
    return block;
  }
  return 0;
}

/** Past the task's memory, this traps as out of bounds. */
function growHeap(blockBytes: usize): usize {
  const block = heapEnd;
  at(block).blockBytes = blockBytes;
  heapEnd += blockBytes;
  return block;
}

function mark(): void {
  __visit_globals(MARKING);
  __visit(beingResized, MARKING);
  for (let slot = __stack_pointer; slot < heapStart; slot += sizeof<usize>()) {
    __visit(load<usize>(slot), MARKING);
  }
  // The list grows as it is walked, so a long chain of objects needs no stack.
  for (let object = firstMarked; object > LAST_MARKED; object = headerOf(object).link) {
    __visit_members(object, MARKING);
  }
}

/** Joins each run of unmarked blocks into one free block, and gives the bytes in use. */
function sweep(): usize {
  let usedBytes: usize = 0;
  let usedEnd = heapStart;
  let lastFree: usize = 0;
  firstFree = 0;
  for (let block = heapStart; block < heapEnd; block += at(block).blockBytes) {
    if (at(block).link == UNMARKED) continue;
    if (usedEnd < block) {
      at(usedEnd).blockBytes = block - usedEnd;
      at(usedEnd).classId = 0;
      if (lastFree) at(lastFree).classId = usedEnd;
      else firstFree = usedEnd;
      lastFree = usedEnd;
    }
    usedBytes += at(block).blockBytes;
    usedEnd = block + at(block).blockBytes;
  }
  heapEnd = usedEnd;
  return usedBytes;
}

function unmark(): void {
  while (firstMarked > LAST_MARKED) {
    const header = headerOf(firstMarked);
    firstMarked = header.link;
    header.link = UNMARKED;
  }
  firstMarked = 0;
  lastMarked = 0;
}

@global
function __collect(): void {
  mark();
  // In proportion to what is in use, so that the cost for each byte allocated stays constant.
  bytesUntilCollection = max(sweep() / 4, LEAST_BYTES_BETWEEN_COLLECTIONS);
  unmark();
}

@global
function __visit(object: usize, purpose: u32): void {
  if (!object) return;
  if (purpose == PROBING) {
    foundReference = true;
    return;
  }
  if (headerOf(object).link != UNMARKED) return;
  headerOf(object).link = LAST_MARKED;
  if (lastMarked) headerOf(lastMarked).link = object;
  else firstMarked = object;
  lastMarked = object;
}

@global
function __holds_reference(object: usize): bool {
  foundReference = false;
  __visit_members(object, PROBING);
  return foundReference;
}

@global
function __new(size: usize, classId: u32): usize {
  if (size > MAX_OBJECT_BYTES) unreachable();
  const blockBytes = HEADER_BYTES + align(size);
  bytesUntilCollection -= blockBytes;
  let block = takeFreeBlock(blockBytes);
  if (!block && bytesUntilCollection < 0) {
    __collect();
    block = takeFreeBlock(blockBytes);
  }
  if (!block) block = growHeap(blockBytes);

  const header = at(block);
  header.link = UNMARKED;
  header.classId = classId;
  header.objectBytes = size;
  memory.fill(block + HEADER_BYTES, 0, size);
  return block + HEADER_BYTES;
}

@global
function __renew(object: usize, size: usize): usize {
  const header = headerOf(object);
  if (size <= header.objectBytes) {
    header.objectBytes = size;
    return object;
  }
  beingResized = object;
  const larger = __new(size, <u32>header.classId);
  beingResized = 0;
  memory.copy(larger, object, header.objectBytes);
  return larger;
}

/** Only a collector that runs in steps needs to hear of new references. */
@global
function __link(parent: usize, child: usize, expectMultiple: bool): void {}

@global
function __alloc(size: usize): usize {
  const bytes = __new(size, 0);
  headerOf(bytes).link = UNMANAGED;
  return bytes;
}

@global
function __realloc(bytes: usize, size: usize): usize {
  const resized = __alloc(size);
  memory.copy(resized, bytes, min(size, headerOf(bytes).objectBytes));
  __free(bytes);
  return resized;
}

@global
function __free(bytes: usize): void {
  if (bytes >= heapStart) headerOf(bytes).link = UNMARKED;
}

function logCause(message: usize, file: usize, line: u32): void {
  if (message) append(changetype<string>(message));
  if (file) {
    appendCode(0x20);
    append(changetype<string>(file));
    appendCode(0x3a);
    appendNumber(line);
  }
  send();
}

/** A failed assertion or a throw. It holds no reference, as the shadow stack may be what is full. */
@global
function __sublet_abort(message: usize, file: usize, line: u32, column: u32): void {
  const isOutOfLocals = __stack_pointer < __data_end;
  // The program ends here, so its frames can make room.
  __stack_pointer = heapStart;
  // asc leaves its own message for that out of the module.
  if (isOutOfLocals) logCause(changetype<usize>('Out of locals'), 0, 0);
  else logCause(message, file, line);
  unreachable();
}

@global
function __sublet_seed(): f64 {
  const address = memory.data(sizeof<u64>());
  host.random(address, sizeof<u64>());
  return <f64>load<u64>(address);
}
