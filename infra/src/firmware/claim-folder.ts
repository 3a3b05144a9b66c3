import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { createServer } from 'node:net';
import { errorCode, StackError } from '../system/errors.ts';

/**
 * Keeps a second supervisor from a device's slots, also while the device sleeps. Node has no
 * flock, so the lock is a name in Linux's abstract sockets, which is freed when the process ends.
 * Gives the function that releases it.
 */
export async function claimFolder(dir: string): Promise<() => Promise<void>> {
  const { dev, ino } = await stat(dir, { bigint: true });
  const lock = createServer((socket) => socket.destroy());
  try {
    await once(lock.listen(`\0sublet-device-${dev}-${ino}`), 'listening');
  } catch (error) {
    if (errorCode(error) !== 'EADDRINUSE') throw error;
    throw new StackError(`Another device is running in ${dir}.`);
  }
  return async () => {
    await once(lock.close(), 'close');
  };
}
