import { randomUUID } from 'node:crypto';
import { connect as connectTcp, isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import { type IClientOptions, MqttClient } from 'mqtt';
import type { Logger } from 'pino';
import { type Issuer, loadIssuer } from '../pki/issuer.ts';
import { issueServiceCertificate } from '../pki/service-certificate.ts';
import type { Config } from './config.ts';
import type { Running } from './services.ts';

const DROPPED_TOPIC = '$SYS/broker/publish/messages/dropped';
const DEFAULT_PORT = 1883;
const DEFAULT_TLS_PORT = 8883;

/** The configuration, or a bare URL, which trusts the system's authorities. */
export type BrokerAddress = Pick<Config, 'mqttUrl' | 'mqttTrust' | 'pkiDir'> | string;

export interface ServiceConnection {
  host: string;
  port: number;
  tls?: ConnectionOptions;
  username?: string;
  password?: string;
}

// Read once, so that a reconnection does not depend on the disk.
const issuers = new Map<string, Issuer>();

function tlsOptions(address: BrokerAddress, host: string, now: Date): ConnectionOptions {
  const servername = isIP(host) ? undefined : host;
  if (typeof address === 'string' || address.mqttTrust === 'system') return { servername };

  const issuer = issuers.get(address.pkiDir) ?? loadIssuer(address.pkiDir);
  issuers.set(address.pkiDir, issuer);
  const { certPem, keyPem } = issueServiceCertificate(issuer, now);
  return { servername, ca: issuer.certPem, cert: certPem, key: keyPem };
}

/** How to reach the broker. Ask again for each connection: the certificate in it lasts a day. */
export function serviceConnection(address: BrokerAddress, now = new Date()): ServiceConnection {
  const url = new URL(typeof address === 'string' ? address : address.mqttUrl);
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const usesTls = url.protocol === 'mqtts:';
  return {
    host,
    port: Number(url.port || (usesTls ? DEFAULT_TLS_PORT : DEFAULT_PORT)),
    tls: usesTls ? tlsOptions(address, host, now) : undefined,
    username: decodeURIComponent(url.username) || undefined,
    password: decodeURIComponent(url.password) || undefined,
  };
}

function openSocket({ host, port, tls }: ServiceConnection) {
  return tls ? connectTls({ ...tls, host, port }) : connectTcp({ host, port });
}

interface ServiceOptions extends IClientOptions {
  /** Puts a stream between the client and each socket that it opens. */
  wrap?: (socket: Duplex) => Duplex;
}

/** Opens a service connection. Its client id holds a colon, which no device id can. */
export function connectService(
  address: BrokerAddress,
  name: string,
  log: Logger,
  { wrap = (socket) => socket, ...options }: ServiceOptions = {},
): MqttClient {
  const { username, password } = serviceConnection(address);
  const client = new MqttClient(() => wrap(openSocket(serviceConnection(address))), {
    clientId: `sublet:${name}`,
    username,
    password,
    protocolVersion: 5,
    reconnectPeriod: 500,
    reconnectOnConnackError: true,
    resubscribe: false,
    ...options,
  });

  let lastFault = '';
  client.on('connect', () => (lastFault = ''));
  client.on('error', ({ message }) => {
    if (message !== lastFault) log.error({ client: name }, `Cannot use the broker: ${message}`);
    lastFault = message;
  });
  return client;
}

export interface Broker extends Running {
  client: MqttClient;
  /** Messages that the broker threw away since it started, because a queue was full. */
  droppedMessages: () => number;
}

export function connectBroker(address: BrokerAddress, log: Logger): Broker {
  const client = connectService(address, `api-${randomUUID()}`, log);
  let droppedMessages = 0;

  client.on('connect', () => client.subscribe(DROPPED_TOPIC));
  client.on('message', (topic, payload) => {
    if (topic === DROPPED_TOPIC) droppedMessages = Number(payload.toString());
  });

  return { client, droppedMessages: () => droppedMessages, stop: () => client.endAsync(true) };
}
