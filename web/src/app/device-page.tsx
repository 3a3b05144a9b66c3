import type { Schemas } from '../api/client.ts';
import {
  DeviceAttestationPanel,
  MismatchNotice,
} from '../features/attestation/device-attestation.tsx';
import { DevicePage } from '../features/devices/device-page.tsx';
import { DeviceUpdatePanel } from '../features/rollouts/device-update-panel.tsx';

function additionsFor(device: Schemas['DeviceDetail']) {
  return {
    notices: <MismatchNotice device={device} />,
    main: <DeviceAttestationPanel device={device} />,
    side: <DeviceUpdatePanel device={device} />,
  };
}

export default function DevicePageWithPanels() {
  return <DevicePage additions={additionsFor} />;
}
