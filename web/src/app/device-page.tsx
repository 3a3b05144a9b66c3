import { DevicePage } from '../features/devices/device-page.tsx';
import { DeviceUpdatePanel } from '../features/rollouts/device-update-panel.tsx';

export default function DevicePageWithUpdates() {
  return <DevicePage updates={(device) => <DeviceUpdatePanel device={device} />} />;
}
