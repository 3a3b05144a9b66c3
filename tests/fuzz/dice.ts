import { seededRandom } from '@sublet/infra/simulator/random';

export type Dice = ReturnType<typeof seededDice>;

export function seededDice(seed: string) {
  const random = seededRandom(seed);
  const below = (limit: number) => Math.floor(random.between(0, limit));
  return {
    ...random,
    below,
    pick: <Item>(items: readonly Item[]) => items[below(items.length)] as Item,
    shuffle<Item>(items: readonly Item[]): Item[] {
      const ranked = items.map((item) => ({ item, rank: random.between(0, 1) }));
      return ranked.sort((a, b) => a.rank - b.rank).map(({ item }) => item);
    },
  };
}
