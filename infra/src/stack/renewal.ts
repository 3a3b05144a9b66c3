import { ensureBrokerCertificate } from '@sublet/api/pki/broker-certificate';
import { loadIssuer } from '@sublet/api/pki/issuer';
import { pause } from '@sublet/api/platform/repeat';
import type { Running } from '@sublet/api/platform/services';
import { HOUR_MS } from '@sublet/schemas/durations';
import { errorMessage } from '../system/errors.ts';

export interface Clock {
  now: () => Date;
  checkEveryMs: number;
}

export const REAL_CLOCK: Clock = { now: () => new Date(), checkEveryMs: HOUR_MS };

interface RenewalOptions {
  authorityDir: string;
  certificateDir: string;
  hostNames: readonly string[];
  report: (line: string) => void;
  clock?: Clock;
}

/** Renews the broker's certificate whenever it is due. `startBroker` sees the file change. */
export function keepBrokerCertificateFresh(options: RenewalOptions): Running {
  const { certificateDir, hostNames, report, clock = REAL_CLOCK } = options;
  const issuer = loadIssuer(options.authorityDir);
  const stopping = new AbortController();

  async function loop(): Promise<void> {
    for (;;) {
      await pause(clock.checkEveryMs, stopping.signal);
      if (stopping.signal.aborted) return;
      try {
        const renewed = await ensureBrokerCertificate(
          certificateDir,
          issuer,
          hostNames,
          clock.now(),
        );
        if (renewed) report("Renewed the broker's certificate");
      } catch (error) {
        report(`Cannot renew the broker's certificate yet: ${errorMessage(error)}`);
      }
    }
  }

  const finished = loop();
  return {
    async stop() {
      stopping.abort();
      await finished;
    },
  };
}
