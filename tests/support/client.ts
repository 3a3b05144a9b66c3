export interface Answer {
  status: number;
  headers: Headers;
  body: unknown;
}

export type Client = ReturnType<typeof createClient>;

/** Calls the API as one token's holder, or as nobody. */
export function createClient(baseUrl: () => string, token?: string) {
  async function send(method: string, path: string, body?: unknown): Promise<Answer> {
    const isFile = typeof body === 'string' || Buffer.isBuffer(body);
    const headers = new Headers();
    if (token) headers.set('Authorization', `Bearer ${token}`);
    if (body !== undefined) headers.set('Content-Type', isFile ? 'text/csv' : 'application/json');

    const response = await fetch(`${baseUrl()}/api/v1${path}`, {
      method,
      headers,
      body: isFile ? body : JSON.stringify(body),
    });
    const isJson = response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      body: isJson ? await response.json() : await response.text(),
    };
  }

  async function succeed(method: string, path: string, body?: unknown): Promise<unknown> {
    const answer = await send(method, path, body);
    if (answer.status >= 300) {
      throw new Error(`${method} ${path} gave ${answer.status}: ${JSON.stringify(answer.body)}`);
    }
    return answer.body;
  }

  // `send` gives any answer; the others give the body, and throw on a refusal.
  return {
    send,
    get: (path: string) => succeed('GET', path),
    post: (path: string, body: unknown = {}) => succeed('POST', path, body),
    put: (path: string, body: unknown) => succeed('PUT', path, body),
    patch: (path: string, body: unknown) => succeed('PATCH', path, body),
    delete: (path: string) => succeed('DELETE', path),
  };
}
