import { Socket } from 'node:net';
import { vi } from 'vitest';

interface Target {
  host?: string;
  port?: number | string;
  path?: string;
}

function addressIn(args: unknown[]): string {
  // `net.connect` passes its arguments on in one array.
  const [first, second] = args.flat();
  const target = (typeof first === 'object' ? first : { port: first, host: second }) as Target;
  return target.path ?? `${target.host}:${target.port}`;
}

/** Until it is removed, this process can open no socket but to these URLs, and looks up no name. */
export function raiseFence(allowedUrls: string[]) {
  const allowed = allowedUrls.map((url) => new URL(url).host);
  const refused: string[] = [];
  const connect = Reflect.get(Socket.prototype, 'connect') as (...args: unknown[]) => Socket;

  const spy = vi.spyOn(Socket.prototype, 'connect');
  spy.mockImplementation(function (this: Socket, ...args: unknown[]) {
    const address = addressIn(args);
    if (allowed.includes(address)) return connect.apply(this, args);
    refused.push(address);
    process.nextTick(() => this.destroy(new Error(`${address} is outside the fence`)));
    return this;
  });
  return { refused, remove: () => spy.mockRestore() };
}
