import type { Reservation } from '@sublet/schemas/http/programs';
import { type DesiredChild, MAX_PROGRAM_CHOICES } from '@sublet/schemas/mqtt/desired';
import { CHILD_OVERHEAD_BYTES } from '@sublet/schemas/partitions';

export interface ChildProgram {
  id: string;
  name: string;
  stackBytes: number;
  codeBytes: number;
  copies: number;
  isReleased: boolean;
}

/** A task's child programs, and their part of its reservation. */
export interface Children {
  listed: DesiredChild[];
  stackBytes: number;
  codeBytes: number;
  copies: number;
}

/** Each name's current version, and the older ones that some image holds. They come newest first. */
function versionsByName(programs: ChildProgram[]): Map<string, ChildProgram[]> {
  const byName = new Map<string, ChildProgram[]>();
  for (const program of programs) {
    const newer = byName.get(program.name) ?? [];
    const isListed = newer.length === 0 || program.isReleased;
    if (isListed) byName.set(program.name, [...newer, program].slice(0, MAX_PROGRAM_CHOICES));
  }
  return byName;
}

/** The stacks hold any listed version, so that none is ever started with too little. */
export function arrangeChildren(newestFirst: ChildProgram[]): Children {
  const children: Children = { listed: [], stackBytes: 0, codeBytes: 0, copies: 0 };
  for (const [name, versions] of versionsByName(newestFirst)) {
    const stackBytes = Math.max(...versions.map((version) => version.stackBytes));
    const copies = Math.max(...versions.map((version) => version.copies));
    children.listed.push({ name, programs: versions.map(({ id }) => id), stackBytes });
    children.stackBytes += copies * (stackBytes + CHILD_OVERHEAD_BYTES);
    children.codeBytes += versions[0]?.codeBytes ?? 0;
    children.copies += copies;
  }
  // The order must not depend on which was approved last: a device restarts a task if it changes.
  children.listed.sort((one, other) => (one.name < other.name ? -1 : 1));
  return children;
}

type Part = Pick<Children, 'stackBytes' | 'codeBytes'>;

/** The main program's part stays as it is, even where an operator has set it by hand. */
export function withChildren(reserved: Reservation, before: Part, after: Part): Reservation {
  return {
    stackBytes: Math.max(reserved.stackBytes - before.stackBytes, 0) + after.stackBytes,
    memoryBytes: reserved.memoryBytes,
    codeBytes: Math.max(reserved.codeBytes - before.codeBytes, 0) + after.codeBytes,
  };
}
