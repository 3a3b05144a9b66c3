// Messages between tasks on one device. docs/mailboxes.md is the manual.

@external('sublet', 'mail_send')
declare function send(to: ArrayBuffer, toSize: usize, bytes: usize, size: usize): i32;

@external('sublet', 'mail_hand')
declare function hand(to: ArrayBuffer, toSize: usize, bytes: usize, size: usize, timeoutMs: u32): i32;

@external('sublet', 'mail_share')
declare function share(to: ArrayBuffer, toSize: usize, bytes: usize, size: usize): i32;

@external('sublet', 'mail_receive')
declare function receive(bytes: usize, size: usize, from: usize, fromSize: usize, timeoutMs: u32): i32;

const SENDER_BYTES = 65;
const sender = memory.data(SENDER_BYTES);

// The three ways to send give zero or a failure. `to` is a peer's id, or '' for your own task.

/** Queues the message, and never waits. */
export function sendMail(to: string, message: ArrayBufferView): i32 {
  const id = String.UTF8.encode(to);
  return send(id, id.byteLength, message.dataStart, message.byteLength);
}

/** Copies it straight into the receiver's buffer, and waits this long for a receiver. */
export function handMail(to: string, message: ArrayBufferView, timeoutMs: u32): i32 {
  const id = String.UTF8.encode(to);
  return hand(id, id.byteLength, message.dataStart, message.byteLength, timeoutMs);
}

/** Puts it in the one buffer that you share with the receiver, in place of any that is unread. */
export function shareMail(to: string, message: ArrayBufferView): i32 {
  const id = String.UTF8.encode(to);
  return share(id, id.byteLength, message.dataStart, message.byteLength);
}

/** Gives the size of the next message, however it was sent, or a failure. */
export function receiveMail(into: ArrayBufferView, timeoutMs: u32): i32 {
  return receive(into.dataStart, into.byteLength, sender, SENDER_BYTES, timeoutMs);
}

/** The task that sent the last message received. The device says so, not the sender. */
export function mailSender(): string {
  return String.UTF8.decodeUnsafe(sender, SENDER_BYTES, true);
}
