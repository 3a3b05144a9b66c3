import { Button, TextInput } from '@mantine/core';
import { useQueryClient } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import { api, unwrap } from '../../api/client.ts';
import { switchSession } from '../../api/session.ts';
import { FormFrame } from '../../ui/form.tsx';
import { useForm } from '../../ui/use-form.ts';
import { Doorway } from './doorway.tsx';

export function SignInPage() {
  const client = useQueryClient();
  const form = useForm({
    initial: { email: '', password: '' },
    submit: (body) => unwrap(api.POST('/session', { body })),
    onDone: (session) => switchSession(client, session),
  });

  return (
    <Doorway
      title="Sign in"
      footer={
        <>
          Lost your password? Whoever runs this server can reset it from the command line. Scripts
          use a token: see the <Link to="/reference">API reference</Link>.
        </>
      }
    >
      <FormFrame
        form={form}
        buttons={
          <Button type="submit" variant="filled" mt="xs" loading={form.isPending}>
            Sign in
          </Button>
        }
      >
        <TextInput
          label="Email"
          type="email"
          autoComplete="username"
          autoFocus
          {...form.field('email')}
        />
        <TextInput
          label="Password"
          type="password"
          autoComplete="current-password"
          {...form.field('password')}
        />
      </FormFrame>
    </Doorway>
  );
}
