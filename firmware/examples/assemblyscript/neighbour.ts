// Tries to reach what the task `demo-witness`, which runs witness.ts, has on the same device, and
// publishes how each attempt ended. Give it 4 KiB of memory.
// sublet:needs sensor:temperature service:mac peer:demo-witness
import {
  closeFile,
  Failure,
  FileMode,
  mac,
  MAC_BYTES,
  openFile,
  publishText,
  Reading,
  readSecret,
  readSensor,
  receiveMail,
  sendMail,
  sleepMs,
  subscribe,
} from 'sublet';

const OWNER = 'demo-witness';
const HANDLES_TO_GUESS = 16;
const PAUSE_MS = 30000;

const buffer = new Uint8Array(MAC_BYTES);
const reading = new Reading();

function tell(attempt: string, result: i32): void {
  let outcome = result < 0 ? 'refused' : 'allowed';
  if (result == Failure.Denied) outcome = 'denied';
  if (result == Failure.NotFound) outcome = 'not found';
  if (result == Failure.Nothing) outcome = 'nothing there';
  publishText(attempt, outcome);
}

/** Gives the best result that any handle gets. */
function guessQueue(): i32 {
  let best = i32.MIN_VALUE;
  for (let handle = 0; handle <= HANDLES_TO_GUESS; handle++) {
    best = max(best, readSensor(handle, reading, 0));
  }
  return best;
}

export function run(): void {
  tell('read-secret', readSecret('stamp', buffer));
  tell('use-key', mac('stamp', buffer, buffer));
  tell('read-queue', guessQueue());
  tell('subscribe', subscribe('temperature', PAUSE_MS));

  const file = openFile(OWNER, 'latest', FileMode.Read);
  tell('open-file', file);
  closeFile(file);

  tell('take-mail', receiveMail(buffer, 0));
  tell('send-mail', sendMail(OWNER, buffer));
  sleepMs(PAUSE_MS);
}
