import { createHash } from 'node:crypto';

export type Random = ReturnType<typeof seededRandom>;

/** The same seed gives the same draws on every machine. Not for secrets. */
export function seededRandom(seed: string) {
  let pool = Buffer.alloc(0);
  let refills = 0;

  function take(byteCount: number): Buffer {
    if (pool.length < byteCount) {
      pool = createHash('shake256', { outputLength: 512 }).update(`${refills++}:${seed}`).digest();
    }
    const bytes = pool.subarray(0, byteCount);
    pool = pool.subarray(byteCount);
    return bytes;
  }

  const fraction = () => take(4).readUInt32BE() / 2 ** 32;

  return {
    between: (low: number, high: number) => low + fraction() * (high - low),
    chance: (probability: number) => fraction() < probability,
    hex: (byteCount: number) => take(byteCount).toString('hex'),
  };
}
