import { Button, Divider, TextInput } from '@mantine/core';
import { useQueryClient } from '@tanstack/react-query';
import { Link, useLocation } from '@tanstack/react-router';
import { useState } from 'react';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { switchSession } from '../../api/session.ts';
import { FormFrame } from '../../ui/form.tsx';
import { Loading } from '../../ui/states.tsx';
import { Notice } from '../../ui/status.tsx';
import { useForm } from '../../ui/use-form.ts';
import { Doorway } from './doorway.tsx';
import { SignOnButton, useSignInMethods } from './single-sign-on.tsx';

const passwordLabels = {
  everyone: 'or with a password',
  tenants: 'or, for tenants, with a password',
  nobody: 'or with a recovery password',
};

function PasswordForm({ isTheOnlyWay }: { isTheOnlyWay: boolean }) {
  const client = useQueryClient();
  const form = useForm({
    initial: { email: '', password: '' },
    submit: (body) => unwrap(api.POST('/session', { body })),
    onDone: (session) => switchSession(client, session),
  });

  return (
    <FormFrame
      form={form}
      buttons={
        <Button
          type="submit"
          variant={isTheOnlyWay ? 'filled' : 'default'}
          mt="xs"
          loading={form.isPending}
        >
          Sign in
        </Button>
      }
    >
      <TextInput
        label="Email"
        type="email"
        autoComplete="username"
        autoFocus={isTheOnlyWay}
        {...form.field('email')}
      />
      <TextInput
        label="Password"
        type="password"
        autoComplete="current-password"
        {...form.field('password')}
      />
    </FormFrame>
  );
}

function WaysIn({ passwords, singleSignOn, failure }: Schemas['SignInMethods']) {
  const page = useLocation({ select: ({ href }) => href });
  const [isRecovering, setIsRecovering] = useState(false);
  if (!singleSignOn) return <PasswordForm isTheOnlyWay />;

  return (
    <>
      {failure && <Notice tone="bad">{failure}</Notice>}
      <SignOnButton provider={singleSignOn} returnTo={page} />
      {passwords === 'nobody' && !isRecovering ? (
        <Button variant="subtle" onClick={() => setIsRecovering(true)}>
          Use a recovery password
        </Button>
      ) : (
        <>
          <Divider label={passwordLabels[passwords]} />
          <PasswordForm isTheOnlyWay={false} />
        </>
      )}
    </>
  );
}

export function SignInPage() {
  const methods = useSignInMethods();
  return (
    <Doorway
      title="Sign in"
      footer={
        <>
          Locked out? Whoever runs this server can give you a new password from the command line.
          Scripts use a token: see the <Link to="/reference">API reference</Link>.
        </>
      }
    >
      {methods ? <WaysIn {...methods} /> : <Loading />}
    </Doorway>
  );
}
