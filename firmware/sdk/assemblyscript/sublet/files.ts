// Small files in RAM or flash, which a task may share. docs/files.md is the manual.

@external('sublet', 'file_open')
declare function open(owner: ArrayBuffer, ownerSize: usize, name: ArrayBuffer, nameSize: usize, mode: u32): i32;

@external('sublet', 'file_read')
declare function read(bytes: usize, size: usize, file: i32, offset: u32): i32;

@external('sublet', 'file_write')
declare function write(bytes: usize, size: usize, file: i32): i32;

@external('sublet', 'file_close')
declare function close(file: i32): i32;

@external('sublet', 'file_grant')
declare function grant(name: ArrayBuffer, nameSize: usize, peer: ArrayBuffer, peerSize: usize, access: u32): i32;

@external('sublet', 'file_remove')
declare function remove(name: ArrayBuffer, size: usize): i32;

export enum FileMode {
  None = 0,
  Read = 1,
  Write = 2,
  /** Add one of these to make an empty file of your own, if there is none of that name. */
  CreateInRam = 4,
  CreateInFlash = 8,
}

/** Gives a descriptor above zero, or a failure. `owner` is a peer's id, or '' for your own task. */
export function openFile(owner: string, name: string, mode: FileMode): i32 {
  const ownerBytes = String.UTF8.encode(owner);
  const nameBytes = String.UTF8.encode(name);
  return open(ownerBytes, ownerBytes.byteLength, nameBytes, nameBytes.byteLength, mode);
}

/** Gives how many bytes it read, or a failure. */
export function readFile(file: i32, offset: u32, into: ArrayBufferView): i32 {
  return read(into.dataStart, into.byteLength, file, offset);
}

/** Replaces the whole content, or else changes nothing and gives a failure. */
export function writeFile(file: i32, content: ArrayBufferView): i32 {
  return write(content.dataStart, content.byteLength, file);
}

export function closeFile(file: i32): i32 {
  return close(file);
}

/** Sets what a peer may do with your file: read, write, both, or nothing. */
export function grantFile(name: string, peer: string, access: FileMode): i32 {
  const nameBytes = String.UTF8.encode(name);
  const peerBytes = String.UTF8.encode(peer);
  return grant(nameBytes, nameBytes.byteLength, peerBytes, peerBytes.byteLength, access);
}

export function removeFile(name: string): i32 {
  const nameBytes = String.UTF8.encode(name);
  return remove(nameBytes, nameBytes.byteLength);
}
