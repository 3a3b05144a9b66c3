import type { Reservation } from '@sublet/schemas/http/programs';
import { MAX_PROGRAM_CHOICES } from '@sublet/schemas/mqtt/desired';

/** An approved program, with the sizes that it asks for. */
export interface Candidate extends Reservation {
  id: string;
  /** A device that the task is placed on has chosen it, or will on hearing that it is listed. */
  isInUse: boolean;
  isReleased: boolean;
}

export interface Choices {
  /** For desired state. The first is the task's current program. */
  programIds: string[];
  reservation: Reservation;
}

export function fitsIn(program: Reservation, reservation: Reservation): boolean {
  return (
    program.stackBytes <= reservation.stackBytes && program.memoryBytes <= reservation.memoryBytes
  );
}

/** Whether desired state is too short for the first and all that devices still run. */
export function areTooMany([, ...older]: Candidate[]): boolean {
  return older.filter((program) => program.isInUse).length >= MAX_PROGRAM_CHOICES;
}

/**
 * What a task's devices may run, and what it reserves for that. Candidates come newest first.
 * A program is listed only if the reservation holds it, so none is ever started with too little.
 */
export function choose(candidates: Candidate[]): Choices | undefined {
  const [current] = candidates;
  if (!current) return undefined;

  const inUse = candidates.filter((program) => program.isInUse);
  // The latest image may be on its way to devices that have not reported it yet.
  const lastReleased = candidates.filter((program) => program.isReleased).slice(0, 1);
  const needed = firstChoices([current, ...inUse, ...lastReleased]);
  const reservation = {
    stackBytes: Math.max(...needed.map((program) => program.stackBytes)),
    memoryBytes: Math.max(...needed.map((program) => program.memoryBytes)),
    codeBytes: current.codeBytes,
  };

  const spare = candidates.filter((program) => fitsIn(program, reservation));
  const listed = firstChoices([...needed, ...spare]);
  const programIds = candidates.filter((program) => listed.includes(program)).map(({ id }) => id);
  return { programIds, reservation };
}

/** Puts an older program back, if that displaces none in use. The sizes change only to grow. */
export function chooseAgain(
  approved: Candidate[],
  listed: string[],
  missed: string,
  reserved: Reservation,
): (Pick<Choices, 'programIds'> & Partial<Choices>) | undefined {
  if (listed.includes(missed)) return undefined;
  const candidates = approved
    .filter(({ id }) => id === missed || listed.includes(id))
    .map((program) => (program.id === missed ? { ...program, isInUse: true } : program));
  const choices = choose(candidates);
  if (!choices?.programIds.includes(missed) || areTooMany(candidates)) return undefined;

  const { programIds, reservation } = choices;
  if (programIds[0] !== listed[0]) return undefined;
  if (fitsIn(reservation, reserved)) return { programIds };
  const stackBytes = Math.max(reservation.stackBytes, reserved.stackBytes);
  const memoryBytes = Math.max(reservation.memoryBytes, reserved.memoryBytes);
  return { programIds, reservation: { ...reservation, stackBytes, memoryBytes } };
}

function firstChoices(byPriority: Candidate[]): Candidate[] {
  return [...new Set(byPriority)].slice(0, MAX_PROGRAM_CHOICES);
}
