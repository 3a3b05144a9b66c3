import type { Ack } from '@sublet/schemas/mqtt/report';
import type { Database } from '../../platform/database.ts';
import type { Ledger, Refusal } from '../rules/ledger.ts';
import { Accounts } from '../store/open-ledgers.ts';
import type { PlacementCache } from '../store/placement-cache.ts';
import { type RefusedMessage, saveRefusals } from '../store/refusals.ts';
import { LedgerWrites } from '../store/save-ledgers.ts';
import { type Content, decode, type Message } from './decode.ts';

export interface DueAck extends Ack {
  deviceId: string;
}

interface Decoded {
  message: Message;
  content: Content;
}

export function refused({ deviceId, payload }: Message, refusal: Refusal): RefusedMessage {
  return { ...refusal, deviceId, payload };
}

function take(
  ledger: Ledger | undefined,
  message: Message,
  content: Content,
  isOrdered: boolean,
): Refusal | undefined {
  if ('refusal' in content) return content.refusal;
  if (!ledger) {
    return { cause: 'unknown_device', detail: `No device "${message.deviceId}" is enrolled.` };
  }
  if ('report' in content) return ledger.takeReport(content.report, message.receivedAtMs);
  ledger.takeStatus(content.status, message.receivedAtMs, isOrdered);
  return undefined;
}

function guessEpochs(messages: readonly Message[]): Set<string> {
  const epochs = new Set<string>();
  for (const { likelyEpoch } of messages) {
    if (likelyEpoch !== undefined) epochs.add(likelyEpoch);
  }
  return epochs;
}

function epochsMissedBy(guessed: ReadonlySet<string> | undefined, decoded: Decoded[]): string[] {
  const missed: string[] = [];
  for (const { content } of decoded) {
    if ('report' in content && !guessed?.has(content.report.epoch)) {
      missed.push(content.report.epoch);
    }
  }
  return missed;
}

export function groupByDevice(messages: readonly Message[]): Map<string, Message[]> {
  const byDevice = new Map<string, Message[]>();
  for (const message of messages) {
    const own = byDevice.get(message.deviceId);
    if (own) own.push(message);
    else byDevice.set(message.deviceId, [message]);
  }
  return byDevice;
}

/**
 * Commits the messages in one transaction, and gives the acknowledgements that are then due.
 * A device's messages are decoded only at its turn, so that what they become is garbage at once.
 */
export async function commitMessages(
  db: Database,
  messages: readonly Message[],
  placementCache: PlacementCache,
  isOrdered: boolean,
): Promise<{ acks: DueAck[]; refusedCount: number }> {
  const byDevice = groupByDevice(messages);
  const guessed = new Map<string, Set<string>>();
  for (const [deviceId, own] of byDevice) guessed.set(deviceId, guessEpochs(own));

  return db.transaction().execute(async (trx) => {
    const accounts = await Accounts.lock(trx, guessed, placementCache);
    const writes = new LedgerWrites();
    const refusals: RefusedMessage[] = [];
    const acks: DueAck[] = [];

    for (const [deviceId, own] of byDevice) {
      const decoded = own.map((message) => ({ message, content: decode(message) }));
      const missed = epochsMissedBy(guessed.get(deviceId), decoded);
      if (missed.length > 0) await accounts.loadEpochs(trx, new Map([[deviceId, new Set(missed)]]));

      const open = accounts.open(deviceId);
      for (const { message, content } of decoded) {
        const refusal = take(open?.ledger, message, content, isOrdered);
        if (refusal) {
          refusals.push(refused(message, refusal));
        } else if ('report' in content) {
          const { report } = content;
          const dropped = open?.ledger.takeSigned(report, message.receivedAtMs);
          if (dropped) refusals.push(refused(message, dropped));
          if (report.ack) acks.push({ deviceId, epoch: report.epoch, seq: report.seq });
        }
      }
      if (open) writes.add(open);
    }

    await saveRefusals(trx, refusals);
    await writes.save(trx);
    return { acks, refusedCount: refusals.length };
  });
}
