import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** A webhook endpoint on loopback. Replace `answer` to make it misbehave. */
export async function startReceiver() {
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      receiver.requests.push({ path: request.url, headers: request.headers, body });
      receiver.answer(response);
    });
  });
  server.on('connection', () => (receiver.connections += 1));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  const receiver = {
    port,
    url: `http://127.0.0.1:${port}/hook`,
    connections: 0,
    requests: [] as { path: string | undefined; headers: IncomingHttpHeaders; body: string }[],
    answer: (response: ServerResponse): unknown => response.end('thanks'),
    events: (): unknown[] => receiver.requests.map(({ body }): unknown => JSON.parse(body)),
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
  return receiver;
}
