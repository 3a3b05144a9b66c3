import { parseDeviceTopic } from '@sublet/schemas/mqtt/topics';
import { glanceAtEpoch, type Message } from './decode.ts';
import type { Publish, PublishTap } from './publish-tap.ts';

/** A message that waits as bytes outside the heap, where the garbage collector need not move it. */
export class Delivery implements Message {
  readonly deviceId: string;
  readonly channel: string;
  readonly packetId: number;
  readonly sizeBytes: number;
  readonly likelyEpoch: string | undefined;
  private readonly bytes: Buffer;
  private readonly payloadStart: number;
  readonly tap: PublishTap;
  readonly receivedAtMs: number;

  constructor(publish: Publish, tap: PublishTap, receivedAtMs: number) {
    this.tap = tap;
    this.receivedAtMs = receivedAtMs;
    const { deviceId, channel } = parseDeviceTopic(publish.topic);
    this.deviceId = deviceId;
    this.channel = channel;
    this.packetId = publish.packetId;
    this.sizeBytes = publish.payloadEnd - publish.payloadStart;
    this.bytes = publish.bytes;
    this.payloadStart = publish.payloadStart;
    // Now, while this process only waits for the broker.
    this.likelyEpoch = glanceAtEpoch(this.payload);
  }

  get payload(): string {
    return this.bytes.toString('utf8', this.payloadStart, this.payloadStart + this.sizeBytes);
  }
}
