import { Stack, Text, Textarea } from '@mantine/core';
import { api, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { type Closable, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { Muted } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Notice } from '../../ui/status.tsx';
import { useForm } from '../../ui/use-form.ts';

function RecipientsDialog({ current, onClose }: Closable & { current: string[] }) {
  const form = useForm({
    initial: { recipients: current.join('\n') },
    submit(values) {
      const recipients = values.recipients.split(/[\s,;]+/).filter(Boolean);
      return unwrap(api.PUT('/alert-settings', { body: { recipients } }));
    },
    onDone: onClose,
  });
  return (
    <FormDialog title="Who is mailed about alerts" submitLabel="Save" form={form} onClose={onClose}>
      <Textarea
        label="Email addresses"
        description="One a line."
        rows={5}
        data-autofocus
        {...form.field('recipients')}
      />
    </FormDialog>
  );
}

export function RecipientsPanel() {
  const mayChange = useSession().may('fleet.write');
  const source = useApi('/alert-settings', {});
  const current = source.data?.recipients;
  return (
    <Panel
      title="Recipients"
      description="Mailed when an alert opens, grows much worse or resolves."
      actions={
        mayChange &&
        current && (
          <DialogButton
            size="xs"
            dialog={(close) => <RecipientsDialog current={current} onClose={close} />}
          >
            Edit recipients
          </DialogButton>
        )
      }
    >
      <Loaded source={source} lines={1}>
        {({ recipients, hasMailServer }) => (
          <Stack gap="xs">
            <Text size="sm">{recipients.join(', ') || <Muted>Nobody yet.</Muted>}</Text>
            {!hasMailServer && (
              <Notice tone="warn">
                No mail is sent until SUBLET_SMTP_URL names a mail server.
              </Notice>
            )}
          </Stack>
        )}
      </Loaded>
    </Panel>
  );
}
