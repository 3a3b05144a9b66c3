export const TOPIC_ROOT = 'sublet/v1';

export type Channel = 'report' | 'status' | 'data' | 'desired' | 'ack' | 'fetch' | 'chunk';

export function deviceTopic(deviceId: string, channel: Channel): string {
  return `${TOPIC_ROOT}/${deviceId}/${channel}`;
}

export function parseDeviceTopic(topic: string): { deviceId: string; channel: string } {
  const [, , deviceId = '', channel = ''] = topic.split('/');
  return { deviceId, channel };
}
