// The values that you set for your task in the portal. docs/secrets.md is the manual.

@external('sublet', 'secret_read')
declare function secretRead(name: usize, nameSize: usize, value: usize, capacity: usize): i32;

/**
 * Copies the present value. Gives its size, or a `Failure`: `Denied` for a key, which only `mac` or
 * `sign` can use.
 */
export function readSecret(name: string, value: Uint8Array): i32 {
  const nameBytes = String.UTF8.encode(name);
  return secretRead(
    changetype<usize>(nameBytes),
    nameBytes.byteLength,
    value.dataStart,
    value.length,
  );
}
