/** Works through the items, `limit` at a time. After a failure, it starts no further one. */
export async function inParallel<Item>(
  items: Item[],
  limit: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  // A generator, since a loop that throws closes it for every other worker too.
  const queue = (function* () {
    yield* items;
  })();
  async function worker(): Promise<void> {
    for (const item of queue) await work(item);
  }
  await Promise.all(Array.from({ length: limit }, worker));
}
