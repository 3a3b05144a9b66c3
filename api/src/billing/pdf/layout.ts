import type { Line, Style, Typesetter } from './typeset.ts';

/** A4, in points. */
export const PAGE = { width: 595.28, height: 841.89, margin: 50, bottom: 775 };
export const CONTENT_WIDTH = PAGE.width - 2 * PAGE.margin;

const INK = '#1a1d23';
const GREY = '#5b6270';
export const COLOURS = { ink: INK, hairline: '#d5d9e0', band: '#eef1f5', alarm: '#b3261e' };

export const STYLES = {
  title: { sizePt: 22, weight: 700, colour: INK },
  large: { sizePt: 11.5, weight: 700, colour: INK },
  strong: { sizePt: 9, weight: 700, colour: INK },
  body: { sizePt: 9, weight: 400, colour: INK },
  label: { sizePt: 8, weight: 700, colour: GREY },
  small: { sizePt: 8, weight: 400, colour: GREY },
  alarm: { sizePt: 11.5, weight: 700, colour: COLOURS.alarm },
} satisfies Record<string, Style>;

const LEADING = 1.45;
const BASELINE = 0.74;
const MAX_LINES_PER_STRIP = 20;

/** A slice across the page. A page can end only between two strips. */
export interface Strip {
  height: number;
  draw?: (top: number) => void;
  staysWithNext?: boolean;
  /** Drawn first when this strip starts a page. */
  heading?: Strip[];
}

/** Measured from the left margin. A column of figures is set to the right, and never wraps. */
export interface Column {
  left: number;
  width: number;
  figures?: boolean;
}

export const FULL_WIDTH: Column = { left: 0, width: CONTENT_WIDTH };

export type Text = [text: string | null, style: Style];
export type Cell = [column: Column, ...texts: Text[]];

export function gap(height: number): Strip {
  return { height };
}

export function rule({ pdf }: Typesetter, colour: string, { left, width } = FULL_WIDTH): Strip {
  const height = 0.6;
  return { height, draw: (top) => pdf.rect(PAGE.margin + left, top, width, height).fill(colour) };
}

export function heightOf(strips: Strip[]): number {
  return strips.reduce((height, strip) => height + strip.height, 0);
}

export function leadingIn(strips: Strip[]): Strip[] {
  return strips.map((strip) => ({ ...strip, staysWithNext: true }));
}

export function together(strips: Strip[]): Strip[] {
  return [...leadingIn(strips.slice(0, -1)), ...strips.slice(-1)];
}

function linesOf(setter: Typesetter, [column, ...texts]: Cell): Line[] {
  return texts.flatMap(([text, style]) => {
    if (text === null) return [];
    return column.figures
      ? setter.fit(text, style, column.width)
      : setter.wrap(text, style, column.width);
  });
}

/** Drawn a column at a time, which is the order in which a PDF's text is copied and read aloud. */
function stripOf(setter: Typesetter, columns: { column: Column; lines: Line[] }[]): Strip {
  const baselines: number[] = [];
  let height = 0;
  while (columns.some(({ lines }) => lines.length > baselines.length)) {
    const sizes = columns.map(({ lines }) => lines[baselines.length]?.style.sizePt ?? 0);
    const lineHeight = LEADING * Math.max(...sizes);
    baselines.push(height + lineHeight * BASELINE);
    height += lineHeight;
  }

  function draw(top: number): void {
    for (const { column, lines } of columns) {
      for (const [position, line] of lines.entries()) {
        const indent = column.figures ? column.width - setter.widthOf(line) : 0;
        setter.draw(line, PAGE.margin + column.left + indent, top + (baselines[position] ?? 0));
      }
    }
  }
  return { height, draw };
}

/** Cells side by side, in several strips if they are very tall. A null text takes no room. */
export function row(setter: Typesetter, ...cells: Cell[]): Strip[] {
  const columns = cells.map((cell) => ({ column: cell[0], lines: linesOf(setter, cell) }));
  const strips: Strip[] = [];
  while (columns.some(({ lines }) => lines.length > 0)) {
    const next = columns.map(({ column, lines }) => ({
      column,
      lines: lines.splice(0, MAX_LINES_PER_STRIP),
    }));
    strips.push(stripOf(setter, next));
  }
  return strips;
}

/** Returns where the strips end. */
export function drawStrips(strips: Strip[], top: number): number {
  let y = top;
  for (const strip of strips) {
    strip.draw?.(y);
    y += strip.height;
  }
  return y;
}

/** Strips that belong together share a page, unless they are too tall for any. */
export function paginate(strips: Strip[]): Strip[][] {
  const room = PAGE.bottom - PAGE.margin;
  let page: Strip[] = [];
  const pages = [page];

  for (const [position, strip] of strips.entries()) {
    const last = strips.findIndex((other, at) => at >= position && !other.staysWithNext);
    const startsGroup = !strips[position - 1]?.staysWithNext;
    const groupHeight = heightOf(strips.slice(position, last + 1));
    const fitsAPage = groupHeight + heightOf(strip.heading ?? []) <= room;
    const needed = Math.max(strip.height, startsGroup && fitsAPage ? groupHeight : 0);

    if (heightOf(page) + needed > room) {
      page = [...(strip.heading ?? [])];
      pages.push(page);
    }
    page.push(strip);
  }
  return pages;
}
