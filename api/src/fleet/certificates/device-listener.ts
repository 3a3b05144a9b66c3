import { once } from 'node:events';
import { connect, type ConnectionOptions } from 'node:tls';
import { MINUTE_MS } from '@sublet/schemas/durations';
import mqtt from 'mqtt';
import type { Authority, IssuedCertificate } from '../../pki/authority.ts';
import type { Revocation } from '../../pki/revocation-list.ts';

const CONNECT_TIMEOUT_MS = 3000;
const THROWAWAY_LIFETIME_MS = 10 * MINUTE_MS;
const DEFAULT_MQTTS_PORT = 8883;

/** The broker's port for devices, as this process reaches it. */
interface ListenerAccess {
  url: string;
  authority: Authority;
}

export interface DeviceListener extends ListenerAccess {
  /** Puts a whole new revocation list where the broker takes it from. */
  storeList: (entries: readonly Revocation[], now: Date) => Promise<void>;
}

/** Its key never leaves this process's memory. */
export function throwawayCertificate(authority: Authority, deviceId: string) {
  return authority.issueDeviceCertificate({
    deviceId,
    now: new Date(),
    lifetimeMs: THROWAWAY_LIFETIME_MS,
  });
}

function tlsOptions(authority: Authority, { certPem, keyPem }: IssuedCertificate) {
  return {
    ca: authority.caPem,
    cert: certPem,
    key: keyPem,
    // The authority signs no server but the broker, whose inside address may not be among its names.
    checkServerIdentity: () => undefined,
  } satisfies ConnectionOptions;
}

/**
 * Resolves if the broker calls the certificate revoked, and otherwise rejects with what it did.
 * No MQTT is spoken, so the certificate's name cannot disturb a device of the same name.
 */
export async function expectRefusal(
  { url, authority }: ListenerAccess,
  certificate: IssuedCertificate,
): Promise<void> {
  const { hostname, port } = new URL(url);
  const socket = connect({
    ...tlsOptions(authority, certificate),
    host: hostname.replace(/^\[|\]$/g, ''),
    port: Number(port || DEFAULT_MQTTS_PORT),
    // In TLS 1.3 the client's handshake ends before the server has judged its certificate.
    maxVersion: 'TLSv1.2',
  });
  try {
    await once(socket, 'secureConnect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
  } catch (error) {
    if (error instanceof Error && error.message.includes('certificate revoked')) return;
    throw error;
  } finally {
    socket.destroy();
  }
  throw new Error('The broker still accepts a revoked certificate');
}

/** The broker allows one connection per name, so connecting as the device ends the device's own. */
export async function dropConnection(
  { url, authority }: Pick<DeviceListener, 'url' | 'authority'>,
  deviceId: string,
) {
  const certificate = await throwawayCertificate(authority, deviceId);
  const options = {
    ...tlsOptions(authority, certificate),
    clientId: deviceId,
    clean: true,
    reconnectPeriod: 0,
    connectTimeout: CONNECT_TIMEOUT_MS,
  };
  const client = await mqtt.connectAsync(url, options, false);
  // The device may be back already, with another certificate, and end this connection in turn.
  client.on('error', () => undefined);
  await client.endAsync(true);
}
