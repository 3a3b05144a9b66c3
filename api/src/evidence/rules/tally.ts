import {
  type EvidenceHead,
  type Receipt,
  UNKNOWN_EPOCH,
  type UsageRow,
} from '@sublet/schemas/evidence';
import type { BillLine } from '@sublet/schemas/http/bills';
import type { UnprovenReason } from '@sublet/schemas/http/proof';
import { isTickLine } from '../../billing/rules/rating.ts';
import { exact } from '../../pricing/rules/exact.ts';
import { indexReceipts, judgeRow, ticksIn, within } from './counters.ts';
import type { Findings } from './findings.ts';
import { lineName, usageName } from './names.ts';

function addTo(sums: Map<string, bigint>, key: string, ticks: bigint): void {
  sums.set(key, (sums.get(key) ?? 0n) + ticks);
}

/** One month's ticks in one tier: a line, and any that takes part of it off again. */
export function chargeIn({ month, tier }: BillLine): string {
  return `${month} ${tier ?? ''}`;
}

/** Checks an invoice's usage against its lines and receipts, some devices at a time. */
export class Tally {
  readonly provenByCharge = new Map<string, bigint>();
  /** For each reason, the ticks by device. */
  readonly unproven = new Map<UnprovenReason, Map<string, bigint>>();
  readonly checked = { devices: 0, usageRows: 0, receipts: 0 };
  hasEpochs = false;

  private readonly usedByLine = new Map<string, bigint>();
  private readonly lines: Map<string, BillLine>;
  private readonly head: EvidenceHead;
  private readonly findings: Findings;

  constructor(head: EvidenceHead, findings: Findings) {
    this.lines = new Map(head.invoice.lines.filter(isTickLine).map((line) => [line.id, line]));
    this.head = head;
    this.findings = findings;
  }

  /** All of a device's rows must come in one call, with its receipts. */
  add(usage: readonly UsageRow[], receipts: readonly Receipt[]): void {
    const findReceipt = indexReceipts(receipts);
    const seen = new Set<string>();
    for (const row of usage) {
      const name = usageName(row);
      const fault = seen.has(name) ? 'It is in the file twice.' : this.faultOfLines(row);
      seen.add(name);
      for (const [id, ticks] of Object.entries(row.ticks)) {
        addTo(this.usedByLine, id, BigInt(ticks));
      }

      const verdict = fault === undefined ? judgeRow(row, findReceipt(row)) : { fault };
      if ('fault' in verdict) {
        this.findings.fail(fault === undefined ? 'counters' : 'usage', name, verdict.fault);
        this.leaveUnproven('failed', row.device, ticksIn(row));
      } else {
        this.prove(row, verdict.proven);
        this.leaveUnproven(verdict.reason, row.device, ticksIn(row) - verdict.proven);
      }
    }
    this.hasEpochs ||= usage.some(({ epoch }) => epoch !== UNKNOWN_EPOCH);
    this.checked.devices += new Set(usage.map(({ device }) => device)).size;
    this.checked.usageRows += usage.length;
    this.checked.receipts += receipts.length;
  }

  /** Once all rows are in, checks that they account for every tick on the lines. */
  end(): void {
    for (const { id, quantity } of this.lines.values()) {
      const used = this.usedByLine.get(id) ?? 0n;
      if (exact(quantity).equals(used)) continue;
      const message = `It bills ${quantity} ticks, but its usage by device and epoch is ${used}.`;
      this.findings.fail('usage', lineName(id), message);
    }
    for (const { line, task, device, ticks } of this.head.unaccounted) {
      const gap = ticks.startsWith('-') ? `${ticks.slice(1)} fewer` : `${ticks} more`;
      const message = `Its days on ${lineName(line)} hold ${gap} ticks than its epochs.`;
      this.findings.fail('usage', `usage of task ${task} on device ${device}`, message);
      this.leaveUnproven('failed', device, BigInt(ticks));
    }
  }

  private faultOfLines(row: UsageRow): string | undefined {
    const stray = Object.keys(row.ticks).find((id) => this.lines.get(id)?.tier !== row.tier);
    if (stray === undefined) return undefined;
    return `It is put on ${lineName(stray)}, which does not bill ticks in tier ${row.tier}.`;
  }

  /** A counter runs forwards, so what a receipt proves of a row is its earliest months. */
  private prove(row: UsageRow, proven: bigint): void {
    const byCharge = new Map<string, bigint>();
    for (const [id, ticks] of Object.entries(row.ticks)) {
      const line = this.lines.get(id);
      if (line) addTo(byCharge, chargeIn(line), BigInt(ticks));
    }
    let left = proven;
    for (const [charge, ticks] of [...byCharge].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const part = within(ticks, left);
      addTo(this.provenByCharge, charge, part);
      left -= part;
    }
  }

  private leaveUnproven(reason: UnprovenReason, device: string, ticks: bigint): void {
    if (ticks <= 0n) return;
    const byDevice = this.unproven.get(reason) ?? new Map<string, bigint>();
    addTo(byDevice, device, ticks);
    this.unproven.set(reason, byDevice);
  }
}
