export interface TableEntry {
  id: string;
  sha256: string;
  /** What the module's identifiers begin with. */
  name: string;
  declarations: string;
  largestFrameBytes: number;
}

function defineEntry({ id, sha256, name, largestFrameBytes }: TableEntry): string {
  return `  {
    .id = "${id}",
    .sha256 = {${Buffer.from(sha256, 'hex').join(', ')}},
    .instance_bytes = sizeof(${name}_instance),
    .largest_frame_bytes = ${largestFrameBytes},
    .start = ${name}_start,
    .run = ${name}_run,
  },`;
}

/** The C source of an image's list of programs. */
export function programTable(entries: TableEntry[]): string {
  // Two programs with the same bytes share their code.
  const declarations = new Set(entries.map((entry) => entry.declarations));
  return `#include "sublet/program.h"
${[...declarations].join('\n')}
static const sublet_program programs[] = {
${entries.map(defineEntry).join('\n')}
};

const sublet_program *const sublet_image_programs = programs;
const size_t sublet_image_program_count = ${entries.length};
`;
}
