import type { ComponentType } from 'react';
import { useSession } from '../../api/session.ts';
import { formatCount } from '../../lib/format.ts';
import { formatCurrent } from '../../lib/quantities.ts';
import { type Closable, DialogButton } from '../../ui/dialogs.tsx';
import { Count, Duration } from '../../ui/figures.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import {
  type FleetProps,
  policyLabels,
  PowerDialog,
  SchedulingDialog,
} from './settings-dialogs.tsx';

function EditButton({
  dialog: Dialog,
  ...props
}: FleetProps & { dialog: ComponentType<FleetProps & Closable> }) {
  if (!useSession().may('fleet.write')) return null;
  return (
    <DialogButton size="xs" dialog={(close) => <Dialog {...props} onClose={close} />}>
      Edit
    </DialogButton>
  );
}

export function SchedulingPanel(props: FleetProps) {
  const { policy, sliceMs, roundsPerWake, sleepMs, reportIntervalMs } = props.settings;
  return (
    <Panel title="Scheduling" actions={<EditButton dialog={SchedulingDialog} {...props} />}>
      <Facts
        facts={{
          Policy: policyLabels[policy],
          Slice: policy === 'round_robin' ? <Duration ms={sliceMs} /> : 'By tier',
          Sleep: sleepMs > 0 ? <Duration ms={sleepMs} /> : 'Stays awake',
          'Rounds per wake': sleepMs > 0 ? <Count value={roundsPerWake} /> : undefined,
          'Report interval': <Duration ms={reportIntervalMs} />,
        }}
      />
    </Panel>
  );
}

export function PowerPanel(props: FleetProps) {
  const { awakeMa, radioMa, asleepMa, radioMsPerReport, batteryMah, volts } = props.settings;
  const source = batteryMah === null ? 'Mains' : `${formatCount(batteryMah)} mAh`;
  return (
    <Panel title="Power profile" actions={<EditButton dialog={PowerDialog} {...props} />}>
      <Facts
        facts={{
          Supply: `${source}, ${volts} V`,
          Awake: formatCurrent(awakeMa),
          'With the radio': formatCurrent(radioMa),
          Asleep: formatCurrent(asleepMa),
          'Radio per report': <Duration ms={radioMsPerReport} />,
        }}
      />
    </Panel>
  );
}
