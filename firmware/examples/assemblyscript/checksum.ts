// CRC-32 of a mebibyte of made-up data, once a second. It yields so that others need not wait.
import { log, sleepMs, yieldTurn } from 'sublet';

const BLOCKS = 16;
const BLOCK_BYTES = 64 * 1024;

function addByte(crc: u32, byte: u8): u32 {
  crc ^= byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
}

export function run(): void {
  let crc: u32 = 0xffffffff;
  for (let block = 0; block < BLOCKS; block++) {
    for (let i = 0; i < BLOCK_BYTES; i++) crc = addByte(crc, u8(i));
    // The next turn goes on from here, with every variable as it was.
    yieldTurn();
  }
  log(`CRC-32: ${~crc}`);
  sleepMs(1000);
}
