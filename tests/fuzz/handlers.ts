import type { AnyCall } from '@sublet/api/platform/http/route';
import { routes } from '@sublet/api/routes';
import type { Input } from './document.ts';

/** A request that passed its route's schemas. */
export interface Handled {
  operationId: string;
  path: string;
  /** `undefined` on a public route. */
  role: string | undefined;
  input: Input;
  outcome: { answer: unknown } | { error: unknown };
}

/** Tells of each call to a handler in this process: a 422 alone does not say who gave it. */
export function watchHandlers(listener: (handled: Handled) => void): () => void {
  const originals = routes.map((route) => ({ route, handle: route.handle }));
  for (const { route, handle } of originals) {
    route.handle = async (call: AnyCall) => {
      const { params, query } = call.request;
      const body: unknown = call.request.body;
      const input = { params: { ...params }, query: { ...query }, body };
      const about = { operationId: route.name, path: route.path, role: call.actor?.role, input };
      let answer: unknown;
      try {
        answer = await handle(call);
      } catch (error) {
        listener({ ...about, outcome: { error } });
        throw error;
      }
      listener({ ...about, outcome: { answer } });
      return answer;
    };
  }
  return () => {
    for (const { route, handle } of originals) route.handle = handle;
  };
}
