import type { Report } from '@sublet/schemas/mqtt/report';
import { type Random, seededRandom } from './random.ts';

export const LINK_FAULTS = ['lost', 'duplicated', 'reordered', 'disconnected'] as const;
export type LinkFault = (typeof LINK_FAULTS)[number];

/** Decides what a network does to each report. */
export class BadLink {
  readonly #random: Random;
  readonly #faultRate: number;
  #delayed: Report[] = [];

  /** `faultRate` is the chance of each kind of fault, for each report. */
  constructor(seed: string, faultRate: number) {
    this.#random = seededRandom(seed);
    this.#faultRate = faultRate;
  }

  /** What reaches the broker, in order, when this report is sent. */
  carry(report: Report): { fault: LinkFault | undefined; arriving: Report[] } {
    const fault = LINK_FAULTS.find(() => this.#random.chance(this.#faultRate));
    if (fault === 'reordered') this.#delayed.push(report);
    if (fault === 'reordered' || fault === 'lost') return { fault, arriving: [] };

    const copies = fault === 'duplicated' ? [report, report] : [];
    return { fault, arriving: [report, ...copies, ...this.#delayed.splice(0)] };
  }
}
