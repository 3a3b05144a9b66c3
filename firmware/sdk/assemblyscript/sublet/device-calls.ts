// Calls that the device's manufacturer has added. docs/device-calls.md is the manual.

@external('sublet', 'device_call')
declare function hostCall(
  name: usize,
  nameSize: usize,
  data: usize,
  size: usize,
  argument: i32,
): i32;

/**
 * It needs the grant call:NAME, and may read and overwrite up to 512 bytes of `data`. Gives what
 * the manufacturer says, or a failure.
 */
export function deviceCall(name: string, argument: i32, data: Uint8Array | null = null): i32 {
  const nameBytes = String.UTF8.encode(name);
  const address: usize = data ? data.dataStart : 0;
  const size = data ? data.length : 0;
  return hostCall(changetype<usize>(nameBytes), nameBytes.byteLength, address, size, argument);
}
