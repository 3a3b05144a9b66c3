export function credentialFiles(device: string) {
  return { ca: 'sublet-ca.pem', cert: `${device}.pem`, key: `${device}.key` };
}

export function randomEpoch(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

interface FirstReport {
  device: string;
  mqttUrl: string;
  epoch: string;
  placement?: { task: string; tier: string } | undefined;
}

/** Ids hold no character that a shell treats specially, so plain quotes are enough. */
export function firstReportCommand({ device, mqttUrl, epoch, placement }: FirstReport): string {
  // Older browsers find no host in an address whose scheme they do not know.
  const { hostname, port } = new URL(mqttUrl.replace(/^\w+:/, 'http:'));
  const files = credentialFiles(device);
  // One second's worth fits inside a placement that was made a moment ago.
  const tasks = placement ? [{ task: placement.task, tier: placement.tier, ticks: 250 }] : [];
  const report = { epoch, seq: 1, elapsedMs: 1000, tasks };

  return [
    `mosquitto_pub -h ${hostname.replace(/^\[|\]$/g, '')} -p ${port || 8883} -i ${device} -q 1`,
    `--cafile ${files.ca} --cert ${files.cert} --key ${files.key}`,
    `-t sublet/v1/${device}/report`,
    `-m '${JSON.stringify(report)}'`,
  ].join(' \\\n  ');
}
