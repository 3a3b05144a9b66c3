import { EventEmitter, once } from 'node:events';
import { createServer, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type Config, SetupError } from '../config.ts';
import type { Running } from '../services.ts';

export interface Server extends Running {
  url: string;
  /** Waits for the requests now in progress, and gives how many of them outlast `atMostMs`. */
  drain: (atMostMs: number) => Promise<number>;
}

export async function listen(app: RequestListener, { listenHost, port }: Config): Promise<Server> {
  const inProgress = new Set<ServerResponse>();
  const answers = new EventEmitter();
  const server = createServer({ keepAliveTimeout: 65_000 }, (request, response) => {
    inProgress.add(response);
    response.once('close', () => {
      inProgress.delete(response);
      answers.emit('ended');
    });
    app(request, response);
  }).listen(port, listenHost);
  try {
    await once(server, 'listening');
  } catch (error) {
    const reason = (error as Error).message;
    throw new SetupError(`Cannot listen on port ${port} of ${listenHost}: ${reason}`);
  }

  return {
    url: `http://${listenHost}:${(server.address() as AddressInfo).port}`,
    async drain(atMostMs) {
      const signal = AbortSignal.timeout(atMostMs);
      let awaited = [...inProgress];
      while (awaited.length > 0 && !signal.aborted) {
        await once(answers, 'ended', { signal }).catch(() => undefined);
        awaited = awaited.filter((response) => inProgress.has(response));
      }
      return awaited.length;
    },
    async stop() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
