import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { generate } from 'mqtt-packet';
import { expect, test } from 'vitest';
import { Delivery } from './delivery.ts';
import { PublishTap } from './publish-tap.ts';

const MQTT_5 = { protocolVersion: 5 };

const publish = fc.record({
  cmd: fc.constant('publish'),
  topic: fc.stringMatching(/^[a-z0-9]{1,64}$/).map((id) => `sublet/v1/${id}/report`),
  qos: fc.constantFrom(0, 1),
  dup: fc.boolean(),
  retain: fc.boolean(),
  messageId: fc.integer({ min: 1, max: 65_535 }),
  // Lengths of one, two and three digits, in the header and in the properties.
  payload: fc
    .tuple(fc.string({ unit: 'grapheme' }), fc.constantFrom(1, 40, 5000))
    .map(([text, times]) => text.repeat(times)),
  properties: fc.constantFrom(undefined, { contentType: 'x'.repeat(200) }),
});
const other = fc.constantFrom({ cmd: 'pingresp' }, { cmd: 'suback', messageId: 7, granted: [1] });

test('takes out what the library wrote, and passes on the rest, however the bytes are cut', () => {
  const packets = fc.array(fc.oneof(publish, other), { maxLength: 12 });
  const cuts = fc.array(fc.integer({ min: 1, max: 300 }), { maxLength: 40 });

  fc.assert(
    fc.property(packets, cuts, (sent, sizes) => {
      const socket = new PassThrough();
      const taken = [];
      const tap = new PublishTap(socket, (publishes) => taken.push(...publishes));
      let rest = Buffer.concat(sent.map((packet) => generate(packet, MQTT_5)));
      for (const size of [...sizes, Infinity]) {
        socket.emit('data', rest.subarray(0, size));
        rest = rest.subarray(size);
      }

      const got = taken.map((one) => [one.topic, one.packetId, new Delivery(one, tap, 0).payload]);
      const publishes = sent.filter(({ cmd }) => cmd === 'publish');
      expect(got).toEqual(publishes.map((p) => [p.topic, p.qos ? p.messageId : 0, p.payload]));
      const others = sent.filter(({ cmd }) => cmd !== 'publish');
      const passedOn = tap.read() ?? Buffer.alloc(0);
      expect(passedOn).toEqual(Buffer.concat(others.map((packet) => generate(packet, MQTT_5))));
    }),
    { seed: 7, numRuns: 200 },
  );
});
