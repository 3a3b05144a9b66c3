import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Config, SetupError } from '../config.ts';
import type { Running } from '../services.ts';

/** How long requests in progress get at shutdown. Live streams never end by themselves. */
const DRAIN_MS = 1000;

export async function listen(
  app: RequestListener,
  { listenHost, port }: Config,
): Promise<Running & { url: string }> {
  const server = createServer({ keepAliveTimeout: 65_000 }, app).listen(port, listenHost);
  try {
    await once(server, 'listening');
  } catch (error) {
    const reason = (error as Error).message;
    throw new SetupError(`Cannot listen on port ${port} of ${listenHost}: ${reason}`);
  }

  return {
    url: `http://${listenHost}:${(server.address() as AddressInfo).port}`,
    async stop() {
      const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await once(server.close(), 'close');
      clearTimeout(deadline);
    },
  };
}
