// Builds a line of the log without allocating, so that it also works when the heap is in trouble.
import * as host from './host';

const MAX_LOG_BYTES = 120;
const LAST_ASCII = 0x7f;
const QUESTION_MARK = 0x3f;
const ZERO = 0x30;

const line = memory.data(MAX_LOG_BYTES);
let length = 0;

export function appendCode(code: i32): void {
  if (length < MAX_LOG_BYTES) store<u8>(line + length++, code > LAST_ASCII ? QUESTION_MARK : code);
}

export function append(text: string): void {
  for (let i = 0; i < text.length && length < MAX_LOG_BYTES; i++) appendCode(text.charCodeAt(i));
}

export function appendNumber(value: u32): void {
  if (value >= 10) appendNumber(value / 10);
  appendCode(ZERO + (value % 10));
}

export function send(): void {
  host.log(line, length);
  length = 0;
}
