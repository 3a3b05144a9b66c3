import { monthOf } from '@sublet/schemas/months';
import type { ApiClient } from '../system/api-client.ts';
import { answered, disputed, paid, reissued, stageInvoice, type Step } from './invoices.ts';
import type { Member } from './live.ts';
import { historyStartMs, type Memory, once, pilotStartMs, type Stage } from './memory.ts';

/** A revoked device must not hold up the invoices for good. What it sends later is late usage. */
const STRAGGLERS_ALLOWED = 5;

const COMPLAINT = 'Demo data: we were charged for memory while a lamp post was offline.';

interface MonthEnd {
  stage: Stage;
  /** An instant in its month. It counts from the demo's first run, so no later month is staged. */
  withinMs: (memory: Memory) => number;
  /** Keeps its history until the month is invoiced, which makes that history late usage. */
  lateDevice: string;
  /** By tenant. One that is not here keeps its draft. */
  invoices: Record<string, Step[]>;
}

const MONTH_ENDS: MonthEnd[] = [
  {
    stage: 'pilot-invoice',
    withinMs: pilotStartMs,
    lateDevice: 'demo-buildings-03',
    invoices: { 'demo-airwatch': [paid()] },
  },
  {
    stage: 'invoices',
    withinMs: historyStartMs,
    lateDevice: 'demo-buildings-06',
    invoices: {
      'demo-airwatch': [
        disputed('memory', COMPLAINT),
        answered(COMPLAINT, {
          reply:
            'Demo data: a reservation runs on while a device is silent, but we credit this one.',
          creditAmount: '1.50',
        }),
        paid('50.00'),
      ],
      'demo-kerbside': [reissued('Demo data: voided to show a month invoiced again.'), paid()],
      'demo-quietmap': [],
      'demo-gridsense': [
        disputed(
          'ticks:deadline',
          'Demo data: we expected the fault detector on the priority tier.',
        ),
      ],
    },
  },
];

function pendingMonthEnds({ progress }: Memory): MonthEnd[] {
  return MONTH_ENDS.filter(({ stage }) => !progress.value.done.includes(stage));
}

export function isHeldBack(memory: Memory, device: string): boolean {
  return pendingMonthEnds(memory).some(({ lateDevice }) => lateDevice === device);
}

/** Invoices the next month once the senders' history is in. False if there was nothing to do yet. */
export async function stageNextInvoices(api: ApiClient, memory: Memory, senders: Member[]) {
  const [next] = pendingMonthEnds(memory);
  const stragglers = senders.filter(({ device }) => memory.progress.value.gaps[device.id]?.length);
  if (!next || stragglers.length > STRAGGLERS_ALLOWED) return false;

  const month = monthOf(new Date(next.withinMs(memory)));
  await once(memory, next.stage, async () => {
    for (const [tenant, steps] of Object.entries(next.invoices)) {
      await stageInvoice(api, tenant, month, steps);
    }
  });
  return true;
}
