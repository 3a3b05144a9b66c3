import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import PostalMime, { type Email } from 'postal-mime';
import { SMTPServer } from 'smtp-server';

export const SMTP_PASSWORD = 'smtp-secret-for-tests';

function refusal(responseCode: number, message: string): Error {
  return Object.assign(new Error(message), { responseCode });
}

/** A mail server on loopback. It wants a password, and knows no mailbox called `unknown`. */
export async function startSmtp() {
  const received: (Email & { envelope: string[] })[] = [];
  const faults = {
    /** Drops every connection. The port stays ours, so that no mail can reach another server. */
    isDown: false,
    /** Keeps a message but reports a failure, as when the last answer is lost. */
    losesAnswer: false,
  };

  const smtp = new SMTPServer({
    disabledCommands: ['STARTTLS'],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth({ username, password }, _session, done) {
      if (password === SMTP_PASSWORD) done(null, { user: username });
      else done(refusal(535, 'Wrong password'));
    },
    onRcptTo({ address }, _session, done) {
      done(address.startsWith('unknown@') ? refusal(550, 'No such mailbox') : null);
    },
    onData(stream, session, done) {
      const envelope = session.envelope.rcptTo.map(({ address }) => address);
      void buffer(stream).then(async (raw) => {
        received.push({ ...(await PostalMime.parse(raw)), envelope });
        done(faults.losesAnswer ? refusal(451, 'Try again') : null);
      });
    },
  });
  const door = createServer((socket) => {
    if (faults.isDown) socket.destroy();
    else smtp.server.emit('connection', socket);
  });
  await once(door.listen(0, '127.0.0.1'), 'listening');
  const { port } = door.address() as AddressInfo;

  return {
    received,
    faults,
    settings: {
      SUBLET_SMTP_URL: `smtp://sublet:${SMTP_PASSWORD}@127.0.0.1:${port}`,
      SUBLET_MAIL_FROM: 'Demo Devices <invoices@seller.example>',
    },
    stop: () => once(door.close(), 'close'),
  };
}
