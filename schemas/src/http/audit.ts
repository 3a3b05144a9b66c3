import { z } from 'zod';
import { instant, instantInput, pageQuery, textLine } from './common.ts';

export const auditEntry = z
  .object({
    id: z.string(),
    at: instant,
    actor: z.string(),
    address: z.string().nullable(),
    action: z.string(),
    subject: z.object({ type: z.string(), id: z.string().nullable() }),
    details: z.record(z.string(), z.unknown()),
  })
  .meta({ id: 'AuditEntry' });
export type AuditEntry = z.infer<typeof auditEntry>;

export const auditQuery = pageQuery.extend({
  actor: textLine(400).optional().meta({
    description:
      "The start of the actor, in any case. An email address finds its user's tokens too.",
  }),
  action: textLine(100).optional().meta({
    description: 'An action such as `user.invite`, or a family of them such as `user`.',
  }),
  subjectType: textLine(100).optional(),
  subjectId: textLine(300).optional(),
  from: instantInput.optional(),
  to: instantInput.optional().meta({ description: 'Exclusive.' }),
});
export type AuditQuery = z.infer<typeof auditQuery>;
