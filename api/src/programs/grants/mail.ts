import { randomUUID } from 'node:crypto';
import type { Grant } from '@sublet/schemas/http/grants';
import { toTenant } from '../../billing/mail/recipients.ts';
import type { Database } from '../../platform/database.ts';
import { queueMail } from '../../platform/mail/outbox.ts';

/** Once for each pair of tasks, however often it is asked. */
export async function mailPeer(db: Database, { id, task, tenantName, need, peerTenant }: Grant) {
  if (peerTenant === null) return;
  const peer = need.slice('peer:'.length);
  await queueMail(db, {
    key: `grant-asked:${id}`,
    kind: 'grant',
    about: id,
    ...(await toTenant(db, peerTenant)),
    subject: `Another tenant's task asks to work with ${peer}`,
    paragraphs: [
      `The task ${task}, of ${tenantName}, asks to be a peer of your task ${peer}. Peers on one device can send each other mail and share files.`,
      "Agree or decline on your task's page. Unless you agree, they are told nothing of your task.",
    ],
  });
}

export async function mailRefusal(db: Database, { id, task, tenant, need, state, reason }: Grant) {
  await queueMail(db, {
    // It can be approved and end again.
    key: `grant-${state}:${id}:${randomUUID()}`,
    kind: 'grant',
    about: id,
    ...(await toTenant(db, tenant)),
    subject: `The grant ${need} for ${task} was ${state}`,
    paragraphs: [
      `The grant ${need} for ${task} was ${state}. Calls that need it are denied.`,
      ...(reason === null ? [] : [`The operator wrote:\n> ${reason}`]),
    ],
  });
}
