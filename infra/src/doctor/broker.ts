import { randomBytes, type X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { isIP } from 'node:net';
import { connect } from 'node:tls';
import {
  dropConnection,
  throwawayCertificate,
} from '@sublet/api/fleet/certificates/device-listener';
import { loadAuthority } from '@sublet/api/pki/authority';
import { serviceConnection } from '@sublet/api/platform/broker';
import type { Config } from '@sublet/api/platform/config';
import { connectAsync, type IClientOptions } from 'mqtt';
import { failed, ok, skipped, type Verdict, warning } from './finding.ts';
import { judgeExpiry } from './keys.ts';

const TIMEOUT_MS = 10_000;
const DROPPED_TOPIC = '$SYS/broker/publish/messages/dropped';
/** The count is retained, but a new broker first publishes it after up to this long. */
const DROPS_TIMEOUT_MS = 2000;

/** Signs in as the services do, and gives the broker's count of dropped messages if it has one. */
export async function signIn(config: Config): Promise<number | undefined> {
  const { tls, ...connection } = serviceConnection(config);
  const options = {
    ...connection,
    ...(tls as IClientOptions | undefined),
    clientId: `sublet:doctor:${randomBytes(8).toString('hex')}`,
    reconnectPeriod: 0,
    connectTimeout: TIMEOUT_MS,
  };
  const client = await connectAsync(tls ? 'mqtts://' : 'mqtt://', options, false);
  const dropped = await new Promise<number | undefined>((resolve) => {
    client.on('error', () => resolve(undefined));
    client.once('message', (_topic, payload) => resolve(Number(payload.toString())));
    setTimeout(() => resolve(undefined), DROPS_TIMEOUT_MS).unref();
    client.subscribe(DROPPED_TOPIC);
  });
  await client.endAsync();
  return dropped;
}

export function judgeDrops(dropped: number | undefined): Verdict {
  if (dropped === undefined) return skipped('The broker gives no count');
  if (dropped === 0) return ok('None since the broker started');
  return warning(
    `${dropped} messages since the broker started`,
    'A queue was full: see that ingest keeps up. Later reports make up for dropped ones.',
  );
}

/** Connects as a device that does not exist, and gives the certificate that the broker showed. */
export async function handshake(config: Config): Promise<X509Certificate> {
  const authority = await loadAuthority(config.pkiDir);
  const deviceId = `doctor-${randomBytes(8).toString('hex')}`;
  const url = config.deviceMqttInternalUrl;
  await dropConnection({ url, authority }, deviceId);

  const { certPem, keyPem } = await throwawayCertificate(authority, deviceId);
  const { host, port } = serviceConnection(url);
  // The name is judged apart, against the address that devices are given.
  const trust = { ca: authority.caPem, checkServerIdentity: () => undefined };
  const socket = connect({ host, port, cert: certPem, key: keyPem, ...trust });
  try {
    await once(socket, 'secureConnect', { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const shown = socket.getPeerX509Certificate();
    if (!shown) throw new Error('The broker showed no certificate');
    return shown;
  } finally {
    socket.destroy();
  }
}

export function judgeBrokerCertificate(certificate: X509Certificate, deviceUrl: string): Verdict {
  const { host } = serviceConnection(deviceUrl);
  if (!(isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host))) {
    return failed(
      `Devices are sent to ${host}, but it names only ${certificate.subjectAltName ?? 'nothing'}`,
      'Restart the broker with that name as --public-host, or correct SUBLET_DEVICE_MQTT_URL.',
    );
  }
  const advice = 'Restart the broker, which renews it.';
  const verdict = judgeExpiry(certificate, { warnDays: 30, advice });
  return { ...verdict, detail: `${verdict.detail}, for ${host}` };
}
