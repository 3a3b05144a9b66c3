import { DAY_MS } from '@sublet/schemas/durations';
import { monthOf } from '@sublet/schemas/months';
import { receiptFactsIn, type Report } from '@sublet/schemas/mqtt/report';
import { receiptStatement } from '@sublet/schemas/mqtt/signed';
import type { Identity } from './identity.ts';

/** Signs each task that the report counts. No receipt names a program, as the device holds none. */
export function withReceipts(report: Report, { id, sign }: Identity): Report {
  const tasks = new Set(report.tasks.map(({ task }) => task));
  if (tasks.size === 0) return report;

  const receipts = [...tasks].map((task) => {
    const statement = receiptStatement(receiptFactsIn(id, report, { task }));
    return { task, signature: sign(statement) };
  });
  return { ...report, receipts, ack: true };
}

/** Decides which reports are signed. It must see each of them, in order. */
export class ReceiptSchedule {
  #signedAtElapsedMs = 0;
  #month: string | undefined;

  /** Without `startMs` the device does not know the time of day, and sees no month turn. */
  constructor(startMs: number | undefined) {
    this.#month = startMs === undefined ? undefined : monthOf(new Date(startMs));
  }

  isDue(report: Report, hasPlacementEnded: boolean): boolean {
    if (report.final) {
      this.#signedAtElapsedMs = 0;
      return true;
    }

    const month = this.#month && monthOf(new Date(report.time ?? 0));
    const isDue =
      report.elapsedMs - this.#signedAtElapsedMs >= DAY_MS ||
      month !== this.#month ||
      hasPlacementEnded;

    this.#month = month;
    if (isDue) this.#signedAtElapsedMs = report.elapsedMs;
    return isDue;
  }
}
