import { Group, Stack, Text } from '@mantine/core';
import type { Schemas } from '../../../api/client.ts';
import { useFleets } from '../../../api/directory.ts';
import { formatCount, formatDuration, plural } from '../../../lib/format.ts';
import { Count } from '../../figures.tsx';
import { Panel, PanelRow } from '../../panel.tsx';
import { Notice } from '../../status.tsx';
import { waveName } from './words.ts';

type Preview = Schemas['RolloutPreview'];

const WAVE_STYLE = { borderTop: '2px solid var(--line)' };

function summaryOf({ selected, included, online, releases }: Preview): string {
  const versions = releases.map(({ version, count }) =>
    releases.length > 1 ? `${version} (${formatCount(count)})` : version,
  );
  const share = included < selected ? `${formatCount(included)} of ` : '';
  const absent = included - online;
  const later = absent > 0 ? ` It waits for ${formatCount(absent)} asleep or offline.` : '';
  return `${share}${plural(selected, 'device')} will get ${versions.join(', ')}.${later}`;
}

function safeguardsOf({ settings, included }: Preview): string {
  const { soakSeconds, needsApproval, failurePercent, minSample } = settings;
  // A smaller rollout is judged when it ends.
  const sample = included > minSample ? ` of at least ${plural(minSample, 'device')}` : ' of all';
  const sentences = [
    soakSeconds > 0
      ? `Each wave is watched for ${formatDuration(soakSeconds * 1000)}.`
      : 'No wave is watched for crashes before the next begins.',
    `It halts if a canary fails, or over ${failurePercent}%${sample}.`,
  ];
  if (needsApproval) sentences.push('Each wave after the canary needs approval.');
  return sentences.join(' ');
}

function Waves({ preview }: { preview: Preview }) {
  const fleets = useFleets();
  return (
    <Panel>
      <Stack gap="sm">
        <Text size="sm" fw={500} role="status">
          {summaryOf(preview)}
        </Text>
        <Group component="ol" aria-label="Waves" gap="xs" m={0} p={0}>
          {preview.waves.map((count, wave) => (
            <Stack component="li" key={wave} gap={0} pt={6} flex="1 0 84px" style={WAVE_STYLE}>
              <Text size="xs" c="dimmed">
                {waveName(wave)}
              </Text>
              <Text size="sm">{plural(count, 'device')}</Text>
            </Stack>
          ))}
        </Group>
        <Text size="xs" c="dimmed">
          {safeguardsOf(preview)}
          {preview.fleet &&
            ` This changes the release of ${fleets.nameOf(preview.fleet)}, which devices that join it get.`}
        </Text>
      </Stack>
    </Panel>
  );
}

function LeftOut({ groups }: { groups: Preview['leftOut'] }) {
  return (
    <Panel title="Left out" flush>
      {groups.map(({ reason, detail, count, devices }) => (
        <PanelRow key={reason}>
          <Group wrap="nowrap" align="flex-start" justify="space-between">
            <div>
              <Text size="sm">{detail}</Text>
              <Text size="xs" c="dimmed">
                {devices.join(', ')}
                {count > devices.length && ` and ${formatCount(count - devices.length)} more`}
              </Text>
            </div>
            <Count value={count} />
          </Group>
        </PanelRow>
      ))}
    </Panel>
  );
}

export function RolloutPreview({ preview }: { preview: Preview }) {
  const { refusal, included, leftOut, warnings } = preview;
  return (
    <Stack gap="sm">
      {refusal && <Notice tone="warn">{refusal}</Notice>}
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      {!refusal && included > 0 && <Waves preview={preview} />}
      {leftOut.length > 0 && <LeftOut groups={leftOut} />}
    </Stack>
  );
}
