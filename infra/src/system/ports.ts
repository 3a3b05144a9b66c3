import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { errorCode, errorMessage, StackError } from './errors.ts';

export const LOOPBACK = '127.0.0.1';

export async function isPortFree(port: number, host = LOOPBACK): Promise<boolean> {
  const server = createServer().listen(port, host);
  try {
    await once(server, 'listening');
  } catch (error) {
    if (errorCode(error) === 'EADDRINUSE') return false;
    throw new StackError(`Cannot listen on port ${port}: ${errorMessage(error)}`);
  }
  await once(server.close(), 'close');
  return true;
}

const handedOut = new Set<number>();

/** Below the kernel's ephemeral range, so that no outgoing connection takes it between starts. */
export async function freePort(host = LOOPBACK): Promise<number> {
  for (;;) {
    const port = randomInt(10_000, 32_768);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    if (await isPortFree(port, host)) return port;
  }
}
