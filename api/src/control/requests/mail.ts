import type { TenantRequest } from '@sublet/schemas/http/requests';
import { devicesInWords } from '@sublet/schemas/words';
import { toTenant } from '../../billing/mail/recipients.ts';
import type { Database } from '../../platform/database.ts';
import { queueMail } from '../../platform/mail/outbox.ts';

function whatWasAsked({ kind, task, targetName, devices }: TenantRequest): string {
  if (kind === 'tier') return `to move ${task} to the tier "${targetName}"`;
  const extent = devices === null ? 'all devices' : `up to ${devicesInWords(devices)}`;
  return `to place ${task} on ${extent} of the fleet "${targetName}"`;
}

function whatFollows({ state, task, placed }: TenantRequest): string[] {
  if (state !== 'approved') return [];
  if (placed === null) {
    return ["The new tier's price applies on each device once it has changed over."];
  }
  return [`This placed ${task} on ${devicesInWords(placed)}.`];
}

/** Tells the tenant that its request was approved or declined. */
export async function mailAnswer(db: Database, request: TenantRequest): Promise<void> {
  const { id, task, state, reason } = request;
  await queueMail(db, {
    key: `request-answered:${id}`,
    kind: 'request',
    about: id,
    ...(await toTenant(db, request.tenant)),
    subject: `Your request for ${task} was ${state}`,
    paragraphs: [
      `You asked ${whatWasAsked(request)}. That was ${state}.`,
      ...whatFollows(request),
      ...(reason === null ? [] : [`The operator wrote:\n> ${reason}`]),
    ],
  });
}
