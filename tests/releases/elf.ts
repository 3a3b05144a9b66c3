const HEADER_BYTES = 52;
const SECTION_HEADER_BYTES = 40;
const RISC_V = 0xf3;
const PROGBITS = 1;
const STRTAB = 3;

export interface Section {
  name: string;
  address: number;
  bytes: Buffer;
}

function words(...values: number[]): Buffer {
  const bytes = Buffer.alloc(4 * values.length);
  values.forEach((value, index) => bytes.writeUInt32LE(value, 4 * index));
  return bytes;
}

/** A 32-bit executable with only what esptool reads: sections and their names. */
export function writeElf(sections: Section[]): Buffer {
  const names = Buffer.from(`\0${sections.map(({ name }) => `${name}\0`).join('')}.shstrtab\0`);
  const all = [...sections, { name: '.shstrtab', address: 0, bytes: names }];

  const table: Buffer[] = [Buffer.alloc(SECTION_HEADER_BYTES)];
  let offset = HEADER_BYTES;
  for (const { name, address, bytes } of all) {
    const type = bytes === names ? STRTAB : PROGBITS;
    table.push(words(names.indexOf(name), type, 0, address, offset, bytes.length, 0, 0, 4, 0));
    offset += bytes.length;
  }

  const header = Buffer.alloc(HEADER_BYTES);
  header.write('\x7fELF\x01\x01\x01', 'latin1');
  header.writeUInt16LE(2, 16);
  header.writeUInt16LE(RISC_V, 18);
  header.writeUInt32LE(offset, 32);
  header.writeUInt16LE(SECTION_HEADER_BYTES, 46);
  header.writeUInt16LE(table.length, 48);
  header.writeUInt16LE(table.length - 1, 50);
  return Buffer.concat([header, ...all.map(({ bytes }) => bytes), ...table]);
}
