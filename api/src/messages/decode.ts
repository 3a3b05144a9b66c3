import { data, MAX_DATA_BYTES } from '@sublet/schemas/mqtt/data';
import type { Message } from '../metering/ingest/decode.ts';
import type { Refusal } from '../metering/rules/ledger.ts';
import type { Batch } from './rules/intake.ts';

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Staff read refusals, so none quotes the message. The JSON parser's own errors do. */
export function decodeBatch(message: Message): Batch | Refusal {
  const { deviceId, sizeBytes, receivedAtMs } = message;
  if (sizeBytes > MAX_DATA_BYTES) {
    const detail = `A data message has ${sizeBytes} bytes; the limit is ${MAX_DATA_BYTES}.`;
    return { cause: 'too_large', detail };
  }
  const json = parseJson(message.payload);
  if (json === undefined) return { cause: 'malformed', detail: 'A data message is not JSON.' };

  const parsed = data.safeParse(json);
  if (parsed.success) return { ...parsed.data, deviceId, receivedAtMs };
  const [issue] = parsed.error.issues;
  const path = ['data', ...(issue?.path ?? [])].join('.');
  return { cause: 'malformed', detail: `${path}: ${issue?.message ?? 'is not valid'}` };
}
