import { z } from 'zod';
import { id, programId } from '../ids.ts';
import { instant, pageOf, pageQuery } from './common.ts';

/** From one tenant to another. */
export const MAX_UNANSWERED_PEER_REQUESTS = 5;

export const grantState = z
  .enum(['requested', 'awaiting_peer', 'declined', 'approved', 'refused', 'revoked', 'withdrawn'])
  .meta({
    id: 'GrantState',
    description: 'The tenant that asks never sees `awaiting_peer` or `declined`.',
  });
export type GrantState = z.infer<typeof grantState>;

export const taskGrant = z
  .object({
    id: z.uuid(),
    task: z.string().meta({ description: 'The task that asks.' }),
    tenant: z.string(),
    tenantName: z.string(),
    need: z.string().meta({ description: 'Such as `sensor:temperature`.' }),
    peerTenant: z.string().nullable().meta({
      description: 'Whose task a `peer:` need names. Null if there is none, and to other tenants.',
    }),
    state: grantState,
    inForce: z.boolean().meta({ description: 'Approved, and declared by a current program.' }),
    reason: z.string().nullable().meta({ description: 'Why an operator refused or revoked it.' }),
    requestedAt: instant,
    decidedAt: instant.nullable().meta({ description: 'Null to a tenant.' }),
    decidedBy: z.string().nullable().meta({ description: 'Null to a tenant.' }),
  })
  .meta({ id: 'Grant' });
export type Grant = z.infer<typeof taskGrant>;

export const grantPage = pageOf(taskGrant).extend({
  total: z.int().meta({ description: 'Grants that match, on all pages.' }),
});

export const grantParams = z.object({ id: z.uuid() });

export const grantQuery = pageQuery.extend({
  state: z
    .enum([...grantState.options, 'decided'])
    .optional()
    .meta({ description: '`decided` is any but `requested`.' }),
  task: id.optional().meta({ description: 'The task that asks.' }),
  peer: id.optional().meta({ description: 'The task that is asked.' }),
  program: programId.optional().meta({ description: 'Those that this program declares.' }),
});
export type GrantQuery = z.infer<typeof grantQuery>;
