// Asks the task `doubler`, which runs doubler.c, for twice a number.
// sublet:needs peer:doubler
import { handMail, log, mailSender, receiveMail, sleepMs } from 'sublet';

const number = new Uint32Array(1);

export function run(): void {
  number[0] = 21;
  const isTaken = handMail('doubler', number, 500) == 0;
  if (isTaken && receiveMail(number, 500) == number.byteLength) {
    log(`${mailSender()} says ${number[0]}`);
  } else {
    log('No answer');
  }
  sleepMs(1000);
}
