// Publishes the temperature with a MAC, so that its tenant can tell that nobody has changed it.
// Give the task a MAC key named `stamp`, and 4 KiB of memory.
// sublet:needs sensor:temperature service:mac
import {
  closeFile,
  Failure,
  FileMode,
  FOR_EVER,
  log,
  mac,
  MAC_BYTES,
  openFile,
  publishNumber,
  publishText,
  Reading,
  readSecret,
  readSensor,
  shareMail,
  sleepMs,
  subscribe,
  writeFile,
} from 'sublet';

const PERIOD_MS = 3000;

const reading = new Reading();
const stamp = new Uint8Array(MAC_BYTES);

function hexOf(bytes: Uint8Array): string {
  let hex = '';
  for (let index = 0; index < bytes.length; index++) {
    hex += bytes[index].toString(16).padStart(2, '0');
  }
  return hex;
}

/** In its own file and its own mailbox, where no other task may look. */
function keepLatest(bytes: Uint8Array): bool {
  const file = openFile('', 'latest', FileMode.Write | FileMode.CreateInRam);
  const isWritten = writeFile(file, bytes) >= 0;
  closeFile(file);
  return isWritten && shareMail('', bytes) == 0;
}

export function run(): void {
  if (readSecret('stamp', stamp) == Failure.Denied) log('The key is there, and I cannot read it');

  const sensor = subscribe('temperature', PERIOD_MS);
  while (readSensor(sensor, reading, FOR_EVER) == 0) {
    // Thousandths of a degree, and the milliseconds since the device started.
    const text = `${reading.thousandths}@${reading.uptimeUs / 1000}`;
    const bytes = Uint8Array.wrap(String.UTF8.encode(text));
    if (mac('stamp', bytes, stamp) < 0 || !keepLatest(bytes)) break;

    publishNumber('temperature', reading.thousandths, 3);
    publishText('stamped', `${text} ${hexOf(stamp)}`);
  }
  log('Waiting for the sensor, the key or a grant');
  sleepMs(PERIOD_MS);
}
