const ELF_MAGIC = 0x7f454c46;
const CLASS_64 = 2;
const SECTION_WITHOUT_BYTES = 8;
const WRITABLE_FLAG = 1;
const LOADED_FLAG = 2;

/** Where a little-endian ELF file keeps each field, for its two word sizes. */
const LAYOUTS = {
  32: { sections: 0x20, entryBytes: 0x2e, count: 0x30, size: 0x14 },
  64: { sections: 0x28, entryBytes: 0x3a, count: 0x3c, size: 0x20 },
};

export interface ObjectSize {
  /** Code, constants, and the first values of variables. */
  flashBytes: number;
  /** Variables, with or without a first value. */
  ramBytes: number;
}

/** What an object file adds to an image. Reading it here needs no binutils for each target. */
export function measureObject(elf: Buffer): ObjectSize {
  if (elf.readUInt32BE(0) !== ELF_MAGIC) throw new Error('The compiler did not write an ELF file.');
  const layout = LAYOUTS[elf[4] === CLASS_64 ? 64 : 32];
  const total = { flashBytes: 0, ramBytes: 0 };
  for (let index = 0; index < elf.readUInt16LE(layout.count); index++) {
    const section = elf.readUInt32LE(layout.sections) + index * elf.readUInt16LE(layout.entryBytes);
    const type = elf.readUInt32LE(section + 4);
    const flags = elf.readUInt32LE(section + 8);
    const bytes = elf.readUInt32LE(section + layout.size);
    if (!(flags & LOADED_FLAG)) continue;
    if (type !== SECTION_WITHOUT_BYTES) total.flashBytes += bytes;
    if (flags & WRITABLE_FLAG) total.ramBytes += bytes;
  }
  return total;
}
