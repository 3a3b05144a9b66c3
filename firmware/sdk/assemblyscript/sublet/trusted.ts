// MACs and signatures, with keys that your program cannot read. More than 200 MACs or 2 signatures
// a second get the task banned. docs/trusted-services.md is the manual.

export const MAC_BYTES = 32;
export const SIGNATURE_BYTES = 64;

@external('sublet', 'mac')
declare function hostMac(
  key: usize,
  keySize: usize,
  message: usize,
  size: usize,
  result: usize,
  capacity: usize,
): i32;

@external('sublet', 'sign')
declare function hostSign(
  key: usize,
  keySize: usize,
  message: usize,
  size: usize,
  result: usize,
  capacity: usize,
): i32;

/** HMAC-SHA-256 with the secret named `key`. Needs service:mac. Gives 32, or a `Failure`. */
export function mac(key: string, message: Uint8Array, result: Uint8Array): i32 {
  const name = String.UTF8.encode(key);
  return hostMac(
    changetype<usize>(name),
    name.byteLength,
    message.dataStart,
    message.length,
    result.dataStart,
    result.length,
  );
}

/** ECDSA on P-256 over SHA-256, as R and S. Needs service:sign. Gives 64, or a `Failure`. */
export function sign(key: string, message: Uint8Array, result: Uint8Array): i32 {
  const name = String.UTF8.encode(key);
  return hostSign(
    changetype<usize>(name),
    name.byteLength,
    message.dataStart,
    message.length,
    result.dataStart,
    result.length,
  );
}
