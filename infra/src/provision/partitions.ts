import { join } from 'node:path';
import { StackError } from '../system/errors.ts';
import { repositoryRoot } from '../system/host.ts';

export const DEFAULT_PARTITIONS = join(repositoryRoot, 'firmware/ports/esp-idf/partitions.csv');

const PAGE_BYTES = 4096;
const MAX_BYTES = 1024 * 1024;
const UNIT_BYTES: Record<string, number> = { '': 1, k: 1024, m: 1024 * 1024 };
/** NVS needs three pages. */
const LEAST_BYTES = { identity: 3 * PAGE_BYTES, nvs_keys: PAGE_BYTES };

export interface Partition {
  offset: number;
  sizeBytes: number;
}

/** Takes 24576, 0x6000 or 24K. NaN for anything else. */
function bytesIn(cell: string): number {
  const [, amount, unit = ''] = /^(0x[0-9a-f]+|\d+)([km]?)$/.exec(cell.toLowerCase()) ?? [];
  return Number(amount) * (UNIT_BYTES[unit] ?? NaN);
}

/** Finds a partition in the text of an ESP-IDF partition table. */
export function findPartition(table: string, name: keyof typeof LEAST_BYTES): Partition {
  const row = table
    .split('\n')
    .map((line) => line.split(',').map((cell) => cell.trim()))
    .find(([first]) => first === name);
  if (!row) throw new StackError(`The partition table has no partition "${name}".`);

  const [offset, sizeBytes] = [bytesIn(row[3] ?? ''), bytesIn(row[4] ?? '')];
  const isAligned = offset % PAGE_BYTES === 0 && sizeBytes % PAGE_BYTES === 0;
  if (!isAligned || sizeBytes < LEAST_BYTES[name] || sizeBytes > MAX_BYTES) {
    throw new StackError(
      `Partition "${name}" must state its offset and size in whole 4K pages, ` +
        `and be from ${LEAST_BYTES[name] / 1024}K to 1M long.`,
    );
  }
  return { offset, sizeBytes };
}
