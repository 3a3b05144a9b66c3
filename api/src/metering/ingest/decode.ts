import { MAX_MESSAGE_BYTES, type Report, report } from '@sublet/schemas/mqtt/report';
import { type Status, status } from '@sublet/schemas/mqtt/status';
import { z } from 'zod';
import type { Refusal } from '../rules/ledger.ts';

const compiledReport = z.compile(report, { strict: true });

export interface Message {
  deviceId: string;
  channel: string;
  /** Text, as a waiting buffer would pin the whole socket read that it is a slice of. */
  payload: string;
  sizeBytes: number;
  receivedAtMs: number;
}

export type Content = { report: Report } | { status: Status } | { refusal: Refusal };

function malformed(detail: string): Content {
  return { refusal: { cause: 'malformed', detail } };
}

function firstFault({ issues: [issue] }: z.ZodError): Content {
  const path = issue?.path.join('.') ?? '';
  return malformed(`${path || 'message'}: ${issue?.message ?? 'is not valid'}`);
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
