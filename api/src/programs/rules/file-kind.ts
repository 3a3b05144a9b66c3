import { ModuleError } from './refusals.ts';

const MAGIC = '\0asm';
const VERSION_1 = '\x01\0\0\0';
const COMPONENT_LAYER = '\x01\0';
const SNIFFED_BYTES = 512;

const UNPACK = 'Unpack it, and use the .wasm file inside.';

/** What people pick by mistake, by how the file begins. */
const MISTAKES: [beginnings: string[], message: string][] = [
  [
    ['\x7fELF', 'MZ', '\xcf\xfa\xed\xfe', '\xca\xfe\xba\xbe'],
    'This is a native executable. Compile its source with --target=wasm32, and use the .wasm file.',
  ],
  [['\x1f\x8b'], `This file is compressed with gzip. ${UNPACK}`],
  [['PK\x03\x04', '\x28\xb5\x2f\xfd', '\xfd7zXZ', 'BZh'], `This is an archive. ${UNPACK}`],
  [['!<arch>', 'BC\xc0\xde'], 'This is a library or LLVM bitcode. Link it into a .wasm file.'],
  [['AGFzbQ'], 'This is a module in Base64. Decode it, and use the bytes themselves.'],
  [['version https://git-lfs'], 'This is a Git LFS pointer. Run git lfs pull to get the module.'],
  [
    ['\xff\xfe\0\0a\0s\0m\0', `\xef\xbb\xbf${MAGIC}`],
    "This module was saved as text, which damaged it. Write it with the compiler's -o, not with >.",
  ],
];

function describeMistake(head: string): string {
  if (head === '') return 'The file is empty. Use the .wasm file that the compiler wrote.';
  const known = MISTAKES.find(([beginnings]) => beginnings.some((text) => head.startsWith(text)));
  if (known) return known[1];
  if (head.startsWith('--') && /content-disposition/i.test(head)) {
    return 'This is a multipart form. Send the module itself as the body: curl --data-binary @FILE.';
  }
  // Dropping NULs and a byte order mark lets UTF-16 be recognised too.
  const text = head.replaceAll('\0', '').replace(/^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)/, '');
  if (/^\s*(;;|\(\s*(module|component|func|import|memory|;))/.test(text)) {
    return 'This is WebAssembly text (WAT). Convert it with wat2wasm, and use the .wasm file.';
  }
  return `This is not a WebAssembly module. If it is source code, compile it for wasm32 first.`;
}

/** Refuses all but a core module of version 1. */
export function requireCoreModule(bytes: Uint8Array): void {
  const head = String.fromCharCode(...bytes.subarray(0, SNIFFED_BYTES));
  if (!head.startsWith(MAGIC)) throw new ModuleError(describeMistake(head));
  if (head.startsWith(VERSION_1, MAGIC.length)) return;

  throw new ModuleError(
    head.startsWith(COMPONENT_LAYER, MAGIC.length + 2)
      ? 'This is a WebAssembly component. Compile a core module, for wasm32-unknown-unknown.'
      : 'The module is cut short, or is not of WebAssembly version 1. Compile it again.',
  );
}
