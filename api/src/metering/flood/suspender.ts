import { suspendDevice } from '../../fleet/suspensions/suspend.ts';
import type { Services } from '../../platform/services.ts';

const QUIET_MS = 1000;

/** Gives a function that may be called for every sign of a flood, and never rejects. */
export function createSuspender({ db, log }: Pick<Services, 'db' | 'log'>) {
  const inHand = new Set<string>();

  return async function suspend(deviceId: string, channel: string): Promise<void> {
    if (inHand.has(deviceId)) return;
    inHand.add(deviceId);
    try {
      const endsAt = await suspendDevice(db, { deviceId, channel }, new Date());
      if (endsAt) log.warn({ device: deviceId, channel, endsAt }, 'Suspended a flooding device');
    } catch (error) {
      // If the flood goes on, so do its signs.
      log.error({ err: error, device: deviceId }, 'A flooding device could not be suspended');
    }
    setTimeout(() => inHand.delete(deviceId), QUIET_MS).unref();
  };
}
