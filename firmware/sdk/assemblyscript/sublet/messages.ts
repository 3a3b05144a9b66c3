// Results for the task's tenant. docs/messages.md is the manual.
import { Failure } from './results';

const MAX_DECIMALS: u32 = 18;
const MAX_NUMBER_BYTES = 21;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;

@external('sublet', 'publish')
declare function hostPublish(topic: usize, topicSize: usize, payload: usize, size: usize): i32;

function publishAt(topic: string, payload: usize, size: usize): i32 {
  const topicBytes = String.UTF8.encode(topic);
  return hostPublish(changetype<usize>(topicBytes), topicBytes.byteLength, payload, size);
}

/** Never waits. Gives zero, or a failure: `Full` if the outbox or the quota has no room. */
export function publish(topic: string, payload: Uint8Array): i32 {
  return publishAt(topic, payload.dataStart, payload.length);
}

export function publishText(topic: string, text: string): i32 {
  const bytes = String.UTF8.encode(text);
  return publishAt(topic, changetype<usize>(bytes), bytes.byteLength);
}

/** As decimal text, which the portal can chart: 21500 with 3 decimals is "21.500". At most 18. */
export function publishNumber(topic: string, value: i64, decimals: u32 = 0): i32 {
  if (decimals > MAX_DECIMALS) return Failure.Invalid;
  const end = memory.data(MAX_NUMBER_BYTES) + MAX_NUMBER_BYTES;
  let start = end;

  let rest = u64(value < 0 ? -value : value);
  for (let place: u32 = 0; rest > 0 || place <= decimals; place++) {
    if (place == decimals && place > 0) store<u8>(--start, POINT);
    store<u8>(--start, ZERO + u32(rest % 10));
    rest /= 10;
  }
  if (value < 0) store<u8>(--start, MINUS);
  return publishAt(topic, start, end - start);
}
