// Reads the file that the task `starts`, which runs starts.c, shares with it.
// sublet:needs peer:starts
import { closeFile, FileMode, log, openFile, readFile, sleepMs } from 'sublet';

const starts = new Uint32Array(1);

export function run(): void {
  const file = openFile('starts', 'starts', FileMode.Read);
  if (readFile(file, 0, starts) == starts.byteLength) log(`Starts: ${starts[0]}`);
  else log('Not shared yet');
  closeFile(file);
  sleepMs(1000);
}
