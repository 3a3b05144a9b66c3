import type { MqttClient } from 'mqtt';

const UNCONFIRMED_LIMIT = 200;
const GIVE_UP_MS = 90_000;

/**
 * Publishes as fast as the broker confirms, until the broker ends the connection. Gives how many
 * messages were sent, and how many of them the broker is known to have taken.
 */
export function floodUntilCutOff(
  client: MqttClient,
  topic: string,
  nthMessage: (n: number) => object,
): Promise<{ sent: number; confirmed: number }> {
  const counts = { sent: 0, confirmed: 0 };

  function sendNext(): void {
    if (!client.connected) return;
    client.publish(topic, JSON.stringify(nthMessage(++counts.sent)), { qos: 1 }, (error) => {
      if (error) return;
      counts.confirmed++;
      sendNext();
    });
  }

  return new Promise((resolve, reject) => {
    const giveUp = setTimeout(() => {
      reject(new Error(`Still connected after ${counts.sent} messages`));
      client.end(true);
    }, GIVE_UP_MS);
    // Being cut off in mid-write is an error to the client.
    client.on('error', () => undefined);
    client.once('close', () => {
      clearTimeout(giveUp);
      client.end(true);
      resolve(counts);
    });
    for (let n = 0; n < UNCONFIRMED_LIMIT; n++) sendNext();
  });
}
