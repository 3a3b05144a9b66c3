import { inflateSync } from 'node:zlib';

const WOFF = { headerBytes: 44, entryBytes: 20 };
const SFNT = { headerBytes: 12, entryBytes: 16 };

function tableAt(woff: Buffer, position: number) {
  const entry = woff.subarray(WOFF.headerBytes + position * WOFF.entryBytes);
  const offset = entry.readUInt32BE(4);
  const stored = woff.subarray(offset, offset + entry.readUInt32BE(8));
  const isCompressed = stored.length < entry.readUInt32BE(12);
  return {
    tag: entry.readUInt32BE(0),
    checksum: entry.readUInt32BE(16),
    data: isCompressed ? inflateSync(stored) : stored,
  };
}

/**
 * Unpacks a WOFF 1 file into the plain font inside it. pdfkit reads WOFF too, but inflates all the
 * outlines again for each glyph, which takes most of a PDF's time and memory.
 */
export function unpackWoff(woff: Buffer): Buffer {
  const count = woff.readUInt16BE(12);
  const font = Buffer.alloc(woff.readUInt32BE(16));
  font.writeUInt32BE(woff.readUInt32BE(4), 0);
  font.writeUInt16BE(count, 4);

  let offset = SFNT.headerBytes + count * SFNT.entryBytes;
  for (let position = 0; position < count; position += 1) {
    const { tag, checksum, data } = tableAt(woff, position);
    const entry = font.subarray(SFNT.headerBytes + position * SFNT.entryBytes);
    [tag, checksum, offset, data.length].forEach((field, n) => entry.writeUInt32BE(field, 4 * n));
    data.copy(font, offset);
    offset += Math.ceil(data.length / 4) * 4;
  }
  return font;
}
