import type { Ack } from '@sublet/schemas/mqtt/report';
import type { Database } from '../../platform/database.ts';
import type { Ledger, Refusal } from '../rules/ledger.ts';
import { openLedgers } from '../store/open-ledgers.ts';
import type { PlacementCache } from '../store/placement-cache.ts';
import { type RefusedMessage, saveRefusals } from '../store/refusals.ts';
import { saveLedgers } from '../store/save-ledgers.ts';
import { type Content, decode, type Message } from './decode.ts';

export interface DueAck extends Ack {
  deviceId: string;
}

export function refused({ deviceId, payload }: Message, refusal: Refusal): RefusedMessage {
  return { ...refusal, deviceId, payload };
}

function take(ledger: Ledger | undefined, message: Message, content: Content): Refusal | undefined {
  if ('refusal' in content) return content.refusal;
  if (!ledger) {
    return { cause: 'unknown_device', detail: `No device "${message.deviceId}" is enrolled.` };
  }
  if ('report' in content) return ledger.takeReport(content.report, message.receivedAtMs);
  ledger.takeStatus(content.status, message.receivedAtMs);
  return undefined;
}

/** Commits the messages in one transaction, and gives the acknowledgements that are then due. */
export async function commitMessages(
  db: Database,
  messages: readonly Message[],
  placementCache: PlacementCache,
): Promise<DueAck[]> {
  const decoded = messages.map((message) => ({ message, content: decode(message) }));
  const epochsByDevice = new Map<string, Set<string>>();
  for (const { message, content } of decoded) {
    const epochs = epochsByDevice.get(message.deviceId) ?? new Set();
    if ('report' in content) epochs.add(content.report.epoch);
    epochsByDevice.set(message.deviceId, epochs);
  }

  return db.transaction().execute(async (trx) => {
    const open = await openLedgers(trx, epochsByDevice, placementCache);
    const refusals: RefusedMessage[] = [];
    const acks: DueAck[] = [];

    for (const { message, content } of decoded) {
      const { deviceId } = message;
      const refusal = take(open.get(deviceId)?.ledger, message, content);
      if (refusal) {
        refusals.push(refused(message, refusal));
      } else if ('report' in content && content.report.ack) {
        acks.push({ deviceId, epoch: content.report.epoch, seq: content.report.seq });
      }
    }

    await saveRefusals(trx, refusals);
    await saveLedgers(trx, [...open.values()]);
    return acks;
  });
}
