import { MAX_MESSAGE_BYTES, type Report, report } from '@sublet/schemas/mqtt/report';
import { type Status, status } from '@sublet/schemas/mqtt/status';
import { z } from 'zod';
import type { Refusal } from '../rules/ledger.ts';

const compiledReport = z.compile(report, { strict: true });

const PLAIN_EPOCH = /"epoch"\s*:\s*"([\x20\x21\x23-\x5b\x5d-\x7e]{1,64})"/;

export interface Message {
  deviceId: string;
  channel: string;
  readonly payload: string;
  sizeBytes: number;
  receivedAtMs: number;
  likelyEpoch?: string | undefined;
}

export type Content = { report: Report } | { status: Status } | { refusal: Refusal };

function malformed(detail: string): Content {
  return { refusal: { cause: 'malformed', detail } };
}

function firstFault({ issues: [issue] }: z.ZodError): Content {
  const path = issue?.path.join('.') ?? '';
  return malformed(`${path || 'message'}: ${issue?.message ?? 'is not valid'}`);
}

/** A glance that is nearly always right. Only `decode` can tell. */
export function glanceAtEpoch(payload: string): string | undefined {
  const epoch = PLAIN_EPOCH.exec(payload)?.[1];
  // A copy, since a slice of the payload would keep all of it on the heap.
  return epoch && (JSON.parse(`"${epoch}"`) as string);
}

export function decode({ channel, payload, sizeBytes }: Message): Content {
  if (sizeBytes > MAX_MESSAGE_BYTES) {
    const detail = `The message has ${sizeBytes} bytes; the limit is ${MAX_MESSAGE_BYTES}.`;
    return { refusal: { cause: 'too_large', detail } };
  }

  let json: unknown;
  try {
    json = JSON.parse(payload);
  } catch (error) {
    return malformed(`The message is not JSON: ${(error as SyntaxError).message}`);
  }

  if (channel === 'status') {
    const parsed = status.safeParse(json);
    return parsed.success ? { status: parsed.data } : firstFault(parsed.error);
  }
  const parsed = compiledReport.safeParse(json);
  return parsed.success ? { report: parsed.data } : firstFault(parsed.error);
}
