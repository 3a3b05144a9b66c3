import { Button, Group, Radio, Stack, TextInput, useMantineColorScheme } from '@mantine/core';
import { api, unwrap } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { roles } from '../../lib/roles.ts';
import { viewerTimeZone } from '../../lib/time.ts';
import { FormFrame } from '../../ui/form.tsx';
import { NewPasswordFields, requireSamePassword } from '../../ui/new-password.tsx';
import { Page } from '../../ui/page.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { toast } from '../../ui/toast.ts';
import { useForm } from '../../ui/use-form.ts';
import { nameSignInMethods } from './sign-in-methods.ts';

function PasswordForm() {
  const form = useForm({
    initial: { currentPassword: '', newPassword: '', repeated: '' },
    submit({ repeated, ...body }) {
      requireSamePassword(body.newPassword, repeated);
      return unwrap(api.PUT('/session/password', { body }));
    },
    onDone() {
      form.reset();
      toast('Your password is changed.');
    },
  });

  return (
    <FormFrame
      form={form}
      buttons={
        <Group>
          <Button type="submit" variant="filled" loading={form.isPending}>
            Change password
          </Button>
        </Group>
      }
    >
      <TextInput
        label="Current password"
        type="password"
        autoComplete="current-password"
        {...form.field('currentPassword')}
      />
      <NewPasswordFields password={form.field('newPassword')} repeated={form.field('repeated')} />
    </FormFrame>
  );
}

export default function AccountPage() {
  const { user, role, tenant, signsInWith } = useSession();
  const { colorScheme, setColorScheme } = useMantineColorScheme();

  return (
    <Page title="Account" description="Who you are signed in as, and how.">
      <Stack maw={560}>
        <Panel title="Profile">
          <Facts
            facts={{
              Name: user.name ?? undefined,
              Email: user.email,
              Role: roles[role].label,
              Tenant: tenant?.name,
              'Signs in with': nameSignInMethods(signsInWith),
              'Time zone': `${viewerTimeZone}, from your browser`,
            }}
          />
        </Panel>
        <Panel title="Appearance" description="Remembered by this browser.">
          <Radio.Group aria-label="Theme" value={colorScheme} onChange={setColorScheme}>
            <Group gap="lg">
              <Radio value="auto" label="As the system" />
              <Radio value="light" label="Light" />
              <Radio value="dark" label="Dark" />
            </Group>
          </Radio.Group>
        </Panel>
        {signsInWith.includes('password') && (
          <Panel
            title="Password"
            description="Changing it signs you out everywhere else. Your API tokens keep working."
          >
            <PasswordForm />
          </Panel>
        )}
      </Stack>
    </Page>
  );
}
