import { Text } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import { Bytes, Count, RelativeTime } from '../../ui/figures.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { describeReset, describeSignal } from './firmware-words.ts';

type State = Schemas['DeviceState'];

function firmwareFacts({ firmware: { version, chip, digest } }: NonNullable<State['inventory']>) {
  return {
    Firmware: version,
    Image: (
      <Text span inherit ff="monospace" title={digest}>
        {digest.slice(0, 12)}
      </Text>
    ),
    Chip: chip,
  };
}

function bytesIfKnown(bytes: number | null) {
  return bytes === null ? undefined : <Bytes value={bytes} />;
}

function healthFacts(health: NonNullable<State['health']>) {
  const { resetReason, signalDbm, deadlineMisses } = health;
  return {
    'Last reset': resetReason === null ? undefined : describeReset(resetReason),
    Signal: signalDbm === null ? undefined : `${signalDbm} dBm, ${describeSignal(signalDbm)}`,
    'Free heap': bytesIfKnown(health.freeHeapBytes),
    'Lowest free heap': bytesIfKnown(health.lowestFreeHeapBytes),
    'Deadlines missed': deadlineMisses === null ? undefined : <Count value={deadlineMisses} />,
    Measured: <RelativeTime at={health.reportedAt} />,
  };
}

/** Absent for a device whose firmware reports neither. */
export function HealthPanel({ state: { health, inventory } }: { state: State }) {
  if (!health && !inventory) return null;
  return (
    <Panel title="Health">
      <Facts
        facts={{ ...(inventory && firmwareFacts(inventory)), ...(health && healthFacts(health)) }}
      />
    </Panel>
  );
}
