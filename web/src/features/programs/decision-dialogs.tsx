import { TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { plural } from '../../lib/format.ts';
import { type Closable, Confirm, FormDialog } from '../../ui/dialogs.tsx';
import { ReasonDialog } from '../../ui/domain/reason-dialog.tsx';
import { Loaded } from '../../ui/states.tsx';
import { toast } from '../../ui/toast.ts';
import { textOrNull } from '../../ui/typed-values.ts';
import { useForm } from '../../ui/use-form.ts';
import { ProgramFacts } from './program-facts.tsx';
import { ProgramGrants } from './program-grants.tsx';
import { Review } from './review.tsx';
import { nameOf, type Program } from './words.ts';

export type DecisionProps = Closable & { program: Program };

const VERBS = {
  approve: { label: 'Approve', done: 'Approved' },
  restore: { label: 'Restore', done: 'Restored' },
  reject: { label: 'Reject', done: 'Rejected' },
  revoke: { label: 'Revoke', done: 'Revoked' },
};

function questionFor(verb: string, program: Program): string {
  return `${verb} ${nameOf(program)} for ${program.task}?`;
}

function MakeCurrentDialog({
  verb,
  program,
  onClose,
}: DecisionProps & { verb: 'approve' | 'restore' }) {
  const params = { path: { id: program.id } };
  const review = useApi('/programs/{id}/review', params);
  const form = useForm({
    initial: { reason: '' },
    async submit({ reason }) {
      const body = { reason: textOrNull(reason) };
      await unwrap(api.POST(`/programs/{id}/${verb}`, { params, body }));
      toast(`${VERBS[verb].done} ${nameOf(program)}. It goes into the next firmware image.`);
    },
    onDone: onClose,
  });

  return (
    <FormDialog
      title={questionFor(VERBS[verb].label, program)}
      submitLabel={VERBS[verb].label}
      disabledBecause={!review.data && 'Wait to see what this would change.'}
      form={form}
      onClose={onClose}
      wide
    >
      <ProgramFacts program={program} />
      {program.needs.length > 0 && <ProgramGrants program={program} />}
      <Loaded source={review} lines={3}>
        {(answer) => <Review program={program} review={answer} />}
      </Loaded>
      <TextInput
        label="Message to the tenant"
        description="Optional."
        maxLength={500}
        {...form.field('reason')}
      />
    </FormDialog>
  );
}

interface RefusalProps extends DecisionProps {
  verb: 'reject' | 'revoke';
  /** What follows from it. */
  children: ReactNode;
}

function RefusalDialog({ verb, program, children, onClose }: RefusalProps) {
  async function refuse(body: { reason: string }): Promise<string> {
    const params = { path: { id: program.id } };
    await unwrap(api.POST(`/programs/{id}/${verb}`, { params, body }));
    return `${VERBS[verb].done} ${nameOf(program)}.`;
  }

  return (
    <ReasonDialog
      title={questionFor(VERBS[verb].label, program)}
      submitLabel={VERBS[verb].label}
      readers={`${program.tenantName} is mailed this.`}
      action={refuse}
      onClose={onClose}
    >
      {children}
    </ReasonDialog>
  );
}

export function ApproveDialog(props: DecisionProps) {
  return <MakeCurrentDialog verb="approve" {...props} />;
}

export function RestoreDialog(props: DecisionProps) {
  return <MakeCurrentDialog verb="restore" {...props} />;
}

export function RejectDialog(props: DecisionProps) {
  return (
    <RefusalDialog verb="reject" {...props}>
      Its module is deleted. The task stays as it is.
    </RefusalDialog>
  );
}

export function RevokeDialog(props: DecisionProps) {
  const { runningCount } = props.program;
  return (
    <RefusalDialog verb="revoke" {...props}>
      {runningCount > 0
        ? `It stops on ${plural(runningCount, 'device')}. Each runs another of the task's programs only if its image holds one. `
        : 'No device runs it now, and none will. '}
      Its module is deleted, and this cannot be undone.
    </RefusalDialog>
  );
}

export function WithdrawDialog({ program, onClose }: DecisionProps) {
  async function withdraw(): Promise<string> {
    const params = { path: { id: program.id } };
    await unwrap(api.POST('/programs/{id}/withdraw', { params, body: {} }));
    return `Withdrew ${nameOf(program)}.`;
  }

  return (
    <Confirm
      title={questionFor('Withdraw', program)}
      confirmLabel="Withdraw"
      action={withdraw}
      onClose={onClose}
    >
      Its module is deleted. The task stays as it is, and you can upload it again.
    </Confirm>
  );
}
