import { api, unwrap } from '../../api/client.ts';
import { type Closable, Confirm } from '../../ui/dialogs.tsx';
import { abilityOf, type Grant } from '../../ui/domain/grant-words.tsx';
import { ReasonDialog } from '../../ui/domain/reason-dialog.tsx';

export type Verb = 'approve' | 'refuse' | 'revoke' | 'agree' | 'decline' | 'withdraw';

export const LABELS: Record<Verb, string> = {
  approve: 'Approve',
  refuse: 'Refuse',
  revoke: 'Revoke',
  agree: 'Agree',
  decline: 'Decline',
  withdraw: 'Withdraw',
};

const DONE: Record<Verb, string> = {
  approve: 'Approved',
  refuse: 'Refused',
  revoke: 'Revoked',
  agree: 'Agreed to',
  decline: 'Declined',
  withdraw: 'Withdrew',
};

function consequenceOf(verb: Verb, { task, tenant, need, peerTenant, inForce }: Grant): string {
  const isPeer = need.startsWith('peer:');
  const restart = `${isPeer ? "Both tasks' programs start" : 'Its program starts'} afresh on every device`;
  const gain = `${task} may then ${abilityOf(need)}, while a current program declares it. ${restart} when that begins or ends.`;

  if (verb === 'approve' && peerTenant !== null && peerTenant !== tenant) {
    return `The other task's tenant is asked next. If it agrees, ${gain}`;
  }
  if (verb === 'approve') return gain;
  if (verb === 'agree') return `${gain} Its tenant learns that your task exists.`;
  if (verb === 'decline') return 'Its tenant is not told. You can still agree later.';
  if (verb === 'refuse') return 'Its calls that need this go on being denied.';
  const loss = `${task} may no longer ${abilityOf(need)}, until an operator approves it again.`;
  return inForce ? `${loss} ${restart}.` : loss;
}

type DialogProps<Verbs> = Closable & { verb: Verbs; grant: Grant };

function titleOf(verb: Verb, { need, task }: Grant): string {
  return `${verb === 'agree' ? 'Agree to' : LABELS[verb]} ${need} for ${task}?`;
}

function RefusalDialog({ verb, grant, onClose }: DialogProps<'refuse' | 'revoke'>) {
  async function refuse(body: { reason: string }): Promise<string> {
    await unwrap(api.POST(`/grants/{id}/${verb}`, { params: { path: { id: grant.id } }, body }));
    return `${DONE[verb]} ${grant.need} for ${grant.task}.`;
  }

  const isPeerUnknown = verb === 'refuse' && grant.need.startsWith('peer:');
  const caution = isPeerUnknown ? ' Do not say whether the other task exists.' : '';
  return (
    <ReasonDialog
      title={titleOf(verb, grant)}
      submitLabel={LABELS[verb]}
      readers={`${grant.tenantName} is mailed this.${caution}`}
      action={refuse}
      onClose={onClose}
    >
      {consequenceOf(verb, grant)}
    </ReasonDialog>
  );
}

export function GrantDialog({ verb, grant, onClose }: DialogProps<Verb>) {
  if (verb === 'refuse' || verb === 'revoke') {
    return <RefusalDialog verb={verb} grant={grant} onClose={onClose} />;
  }
  const path = `/grants/{id}/${verb}` as const;

  async function decide(): Promise<string> {
    await unwrap(api.POST(path, { params: { path: { id: grant.id } } }));
    return `${DONE[verb]} ${grant.need} for ${grant.task}.`;
  }

  return (
    <Confirm
      title={titleOf(verb, grant)}
      confirmLabel={LABELS[verb]}
      danger={verb === 'withdraw'}
      action={decide}
      onClose={onClose}
    >
      {consequenceOf(verb, grant)}
    </Confirm>
  );
}
