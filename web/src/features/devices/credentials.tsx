import { Button, Code, Group, Stack, Text } from '@mantine/core';
import { IconDownload } from '@tabler/icons-react';
import { useState } from 'react';
import type { Schemas } from '../../api/client.ts';
import { saveFile } from '../../lib/download.ts';
import { CodeBlock } from '../../ui/code-block.tsx';
import { type Closable, Dialog } from '../../ui/dialogs.tsx';
import { Notice } from '../../ui/status.tsx';
import { credentialFiles, firstReportCommand, randomEpoch } from './first-report.ts';

type Enrolment = Schemas['Enrolment'];

const parts = [
  ['key', 'Private key'],
  ['cert', 'Certificate'],
  ['ca', 'CA certificate'],
] as const;

interface CredentialsProps {
  enrolment: Enrolment;
  placement?: Schemas['Placement'] | undefined;
  withCommand?: boolean;
}

export function Credentials({ enrolment, placement, withCommand }: CredentialsProps) {
  const { id, mqttUrl, credentials } = enrolment;
  const [epoch] = useState(randomEpoch);
  const files = credentialFiles(id);

  return (
    <Stack gap="sm">
      {credentials.key && (
        <Notice tone="warn" title="The private key is shown only once.">
          Sublet keeps no copy, so download it now.
        </Notice>
      )}
      <Group gap="xs">
        {parts.map(([part, label]) => {
          const pem = credentials[part];
          return (
            pem && (
              <Button
                key={part}
                leftSection={<IconDownload size={16} />}
                title={files[part]}
                onClick={() => saveFile(files[part], pem)}
              >
                {label}
              </Button>
            )
          );
        })}
      </Group>
      {withCommand && (
        <>
          <Text size="sm">
            To send a report as this device, run this in the folder that holds the three files:
          </Text>
          <CodeBlock label="command">
            {firstReportCommand({ device: id, mqttUrl, epoch, placement })}
          </CodeBlock>
          <Text size="xs" c="dimmed">
            No <Code>mosquitto_pub</Code>? Use the one in <Code>bin/</Code> of Sublet&apos;s data
            folder, or install Mosquitto&apos;s clients.
          </Text>
        </>
      )}
    </Stack>
  );
}

export function CredentialsDialog({ onClose, ...props }: Closable & CredentialsProps) {
  return (
    <Dialog title={`Credentials for ${props.enrolment.id}`} onClose={onClose} wide insistent>
      <Credentials {...props} />
      <Group justify="flex-end" mt="md">
        <Button variant="filled" onClick={onClose}>
          Done
        </Button>
      </Group>
    </Dialog>
  );
}
