import { Button, Divider, Text, TextInput } from '@mantine/core';
import { useQuery, useQueryClient } from '@tanstack/react-query';
import { Link, useLocation, useNavigate } from '@tanstack/react-router';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { switchSession } from '../../api/session.ts';
import { roles } from '../../lib/roles.ts';
import { FormFrame } from '../../ui/form.tsx';
import { NewPasswordFields, requireSamePassword } from '../../ui/new-password.tsx';
import { Loading } from '../../ui/states.tsx';
import { Notice } from '../../ui/status.tsx';
import { useForm } from '../../ui/use-form.ts';
import { Doorway } from './doorway.tsx';
import { SignOnButton, useSignInMethods } from './single-sign-on.tsx';

function Acceptance({
  token,
  invitation,
}: {
  token: string;
  invitation: Schemas['InvitationDetails'];
}) {
  const client = useQueryClient();
  const navigate = useNavigate();
  const form = useForm({
    initial: { name: invitation.name ?? '', password: '', repeated: '' },
    submit({ name, password, repeated }) {
      requireSamePassword(password, repeated);
      return unwrap(
        api.POST('/invitations/accept', { body: { token, password, name: name || undefined } }),
      );
    },
    onDone(session) {
      switchSession(client, session);
      void navigate({ to: '/', replace: true });
    },
  });

  return (
    <FormFrame
      form={form}
      buttons={
        <Button type="submit" variant="filled" mt="xs" loading={form.isPending}>
          Accept invitation
        </Button>
      }
    >
      <TextInput label="Email" autoComplete="username" readOnly value={invitation.email} />
      <TextInput label="Your name" autoComplete="name" {...form.field('name')} />
      <NewPasswordFields password={form.field('password')} repeated={form.field('repeated')} />
    </FormFrame>
  );
}

function Invited({
  token,
  invitation,
}: {
  token: string;
  invitation: Schemas['InvitationDetails'];
}) {
  const provider = useSignInMethods()?.singleSignOn;
  const ways = [
    provider && `sign in as ${invitation.email}`,
    invitation.takesPassword && 'choose a password',
  ];
  return (
    <>
      <Text size="sm" c="dimmed">
        Your role: {roles[invitation.role].label}
        {invitation.tenantName && `, for ${invitation.tenantName}`}. To finish,{' '}
        {ways.filter(Boolean).join(', or ')}.
      </Text>
      {provider && <SignOnButton provider={provider} returnTo="/" />}
      {provider && invitation.takesPassword && <Divider label="or" />}
      {invitation.takesPassword && <Acceptance token={token} invitation={invitation} />}
    </>
  );
}

export default function InvitationPage() {
  // A fragment is never sent to a server, so the token stays out of its logs.
  const token = useLocation({ select: ({ hash }) => hash });
  const { data, error } = useQuery({
    queryKey: ['/invitations/inspect', token],
    queryFn: () => unwrap(api.POST('/invitations/inspect', { body: { token } })),
    staleTime: 'static',
  });

  return (
    <Doorway
      title="Join Sublet"
      footer={
        <>
          Already joined? <Link to="/sign-in">Sign in</Link>.
        </>
      }
    >
      {data && <Invited token={token} invitation={data} />}
      {!data && (error ? <Notice tone="bad">{error.message}</Notice> : <Loading />)}
    </Doorway>
  );
}
