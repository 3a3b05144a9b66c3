import { QueryClient, QueryObserver } from '@tanstack/react-query';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createRefresher } from './refresher.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function watchCounter(answerMs) {
  const server = { value: 0, requests: 0, inFlight: 0, mostInFlight: 0 };
  const client = new QueryClient();
  const observer = new QueryObserver(client, {
    queryKey: ['/usage'],
    async queryFn() {
      const { value } = server;
      server.requests += 1;
      server.inFlight += 1;
      server.mostInFlight = Math.max(server.mostInFlight, server.inFlight);
      await new Promise((resolve) => setTimeout(resolve, answerMs));
      server.inFlight -= 1;
      return value;
    },
  });
  observer.subscribe(() => undefined);
  const refresh = createRefresher(client);

  return {
    server,
    shown: () => observer.getCurrentResult().data,
    change(changedPath = '/usage') {
      server.value += 1;
      refresh((path) => path === changedPath);
    },
  };
}

test('a change during a request is fetched after it', async () => {
  const { change, shown } = watchCounter(100);
  await vi.advanceTimersByTimeAsync(50);
  change();
  await vi.advanceTimersByTimeAsync(1000);
  expect(shown()).toBe(1);
});

test('a storm of changes neither piles up requests nor starves a slow query', async () => {
  const { change, shown, server } = watchCounter(1000);
  for (let step = 0; step < 100; step += 1) {
    change();
    await vi.advanceTimersByTimeAsync(100);
  }
  expect(shown()).toBeGreaterThan(0);

  await vi.advanceTimersByTimeAsync(10_000);
  expect(shown()).toBe(100);
  expect(server.mostInFlight).toBe(1);
  expect(server.requests).toBeLessThanOrEqual(5);
});

test('a change to something else asks for nothing', async () => {
  const { change, server } = watchCounter(10);
  change('/holds');
  await vi.advanceTimersByTimeAsync(5000);
  expect(server.requests).toBe(1);
});
