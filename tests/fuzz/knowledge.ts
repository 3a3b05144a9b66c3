import type { Dice } from './dice.ts';
import { type Input, isRecord } from './document.ts';
import type { Handled } from './handlers.ts';

const MAX_PER_NAME = 30;
const MAX_TEXT_LENGTH = 500;

/** `deliveries`, `delivery` and `deliveryId` all name the same kind of thing. */
function kindOf(name: string): string {
  const plain = name.replaceAll('-', '').replace(/Id$/, '').toLowerCase();
  return plain.replace(/ies$/, 'y').replace(/s$/, '');
}

function keep<Value>(lists: Map<string, Value[]>, name: string, value: Value): void {
  const list = lists.get(name) ?? [];
  lists.set(name, list);
  if (list.includes(value)) return;
  // The first ones stay: they are the seeded objects, which have a history.
  if (list.length === MAX_PER_NAME) list.splice(MAX_PER_NAME / 2, 1);
  list.push(value);
}

/** Real ids, cursors and accepted requests, as one role has seen them. */
export class Knowledge {
  /** Never offered, so that the callers do not remove themselves. */
  readonly spared = new Set<string>();
  private readonly texts = new Map<string, string[]>();
  private readonly accepted = new Map<string, Input[]>();
  private readonly fallback: Knowledge | undefined;

  /** `fallback` lends examples for routes on which this role has had no success. */
  constructor(fallback?: Knowledge) {
    this.fallback = fallback;
  }

  learn({ operationId, path, input, outcome }: Handled): void {
    if ('error' in outcome) return;
    keep(this.accepted, operationId, input);

    const collection = path.split('/').findLast((segment) => !segment.startsWith('{')) ?? '';
    this.harvest(input.body, collection);
    this.harvest(outcome.answer, collection);
    if (isRecord(outcome.answer) && typeof outcome.answer.nextCursor === 'string') {
      keep(this.texts, kindOf(`cursor of ${operationId}`), outcome.answer.nextCursor);
    }
  }

  private harvest(value: unknown, name: string): void {
    if (typeof value === 'string' && value.length <= MAX_TEXT_LENGTH) {
      keep(this.texts, kindOf(name), value);
    } else if (Array.isArray(value)) {
      for (const item of value.slice(0, MAX_PER_NAME)) this.harvest(item, name);
    } else if (isRecord(value)) {
      for (const [key, inner] of Object.entries(value)) {
        this.harvest(inner, key === 'id' || key === 'items' ? name : key);
      }
    }
  }

  /** A value once seen under this name, more often an early one. */
  text(name: string, dice: Dice, fits: (text: string) => boolean): string | undefined {
    const seen = this.texts.get(kindOf(name)) ?? [];
    const usable = seen.filter((text) => !this.spared.has(text) && fits(text));
    return dice.pick(dice.chance(0.6) ? usable.slice(0, 3) : usable);
  }

  example(operationId: string, dice: Dice): Input | undefined {
    const own = this.accepted.get(operationId);
    return own ? dice.pick(own) : this.fallback?.example(operationId, dice);
  }
}
