// Stands in for the API on a test's own broker, and offers whatever it is told to.
import type { SignedImage } from '@sublet/api/releases/rules/release-file';
import type { Report } from '@sublet/schemas/mqtt/report';
import { deviceTopic } from '@sublet/schemas/mqtt/topics';
import { CHUNK_HEADER_BYTES, fetchRequest, releaseFacts } from '@sublet/schemas/mqtt/update';
import { connected, openService } from '../support/publisher.ts';

export async function startRogueServer(mqttUrl: string, id: string, desired: { version: number }) {
  const client = await connected(openService(mqttUrl, `rogue-${id}`));
  let { version } = desired;
  let served: Buffer = Buffer.alloc(0);
  let fetchCount = 0;
  let isAnswering = true;

  function sendChunk(request: unknown): void {
    const { sha256, offset, size } = fetchRequest.parse(request);
    const header = Buffer.from(sha256, 'hex').subarray(0, CHUNK_HEADER_BYTES);
    header.writeUInt32LE(offset, CHUNK_HEADER_BYTES - 4);
    fetchCount++;
    const chunk = Buffer.concat([header, served.subarray(offset, offset + size)]);
    client.publish(deviceTopic(id, 'chunk'), chunk);
  }

  function acknowledge({ ack, epoch, seq }: Report): void {
    if (ack && isAnswering) client.publish(deviceTopic(id, 'ack'), JSON.stringify({ epoch, seq }));
  }

  client.on('message', (topic, payload) => {
    const message: unknown = JSON.parse(payload.toString());
    if (topic === deviceTopic(id, 'fetch')) sendChunk(message);
    else acknowledge(message as Report);
  });
  await client.subscribeAsync([deviceTopic(id, 'fetch'), deviceTopic(id, 'report')]);

  return {
    /** Gives the attempt. */
    async offer({ image, facts, signature }: SignedImage): Promise<number> {
      served = image;
      fetchCount = 0;
      version++;
      const update = { ...releaseFacts.parse(facts), signature, attempt: version };
      const text = JSON.stringify({ ...desired, version, update });
      await client.publishAsync(deviceTopic(id, 'desired'), text, { qos: 1, retain: true });
      return version;
    },
    fetchCount: () => fetchCount,
    setAnswering(answers: boolean) {
      isAnswering = answers;
    },
    stop: () => client.endAsync(),
  };
}
