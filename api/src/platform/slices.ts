import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 5;

/** For a loop that computes for long: it gives the event loop a turn every few milliseconds. */
export async function* inSlices<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  let sliceEndsAtMs = performance.now() + SLICE_MS;
  for (const item of items) {
    if (performance.now() >= sliceEndsAtMs) {
      await nextTurn();
      sliceEndsAtMs = performance.now() + SLICE_MS;
    }
    yield item;
  }
}
