/** Lines up columns for a terminal. The first is always aligned left. */
export function formatTable(rows: string[][], alignment: 'left' | 'right' = 'left'): string {
  function pad(cell: string, column: number): string {
    const width = Math.max(...rows.map((row) => row[column]?.length ?? 0));
    return column > 0 && alignment === 'right' ? cell.padStart(width) : cell.padEnd(width);
  }
  return rows.map((row) => `  ${row.map(pad).join('  ')}`.trimEnd()).join('\n');
}
