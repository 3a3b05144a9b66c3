import { type Face, fontBytes, LATIN_FACE, runsOf, type Weight } from './fonts.ts';

export interface Style {
  sizePt: number;
  weight: Weight;
  colour: string;
}

interface Piece {
  text: string;
  face: Face;
}

/** One line of text, ready to draw. */
export interface Line {
  pieces: Piece[];
  style: Style;
}

/** Chinese and Japanese have no spaces, and may break after any character. */
const MAY_END_LINE = /[ \p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;

function standInFor(text: string): string {
  const codePoints = Array.from(text, (character) => character.codePointAt(0) ?? 0);
  const names = codePoints.map((point) => `U+${point.toString(16).toUpperCase().padStart(4, '0')}`);
  return `[${names.join(' ')}]`;
}

function joined(characters: Piece[]): Piece[] {
  const pieces: Piece[] = [];
  const end = characters.findLastIndex(({ text }) => text !== ' ') + 1;
  for (const { text, face } of characters.slice(0, end)) {
    const last = pieces.at(-1);
    if (last?.face === face) last.text += text;
    else pieces.push({ text, face });
  }
  return pieces;
}

/** Measures, wraps and draws text that changes font within a line, which pdfkit cannot wrap. */
export class Typesetter {
  readonly pdf: PDFKit.PDFDocument;
  /** Whether any text so far had characters that no font prints. */
  usedStandIns = false;
  private readonly registered = new Set<string>();

  constructor(pdf: PDFKit.PDFDocument) {
    this.pdf = pdf;
  }

  widthOf({ pieces, style }: Line): number {
    return pieces.reduce((width, piece) => width + this.measure(piece, style), 0);
  }

  /** Keeps the text's own line ends, and breaks inside a word only when it fills a whole line. */
  wrap(text: string, style: Style, widthPt: number): Line[] {
    return text.split(/\r?\n/).flatMap((paragraph) => {
      const lines: Line[] = [];
      let rest = this.charactersOf(paragraph);
      do {
        const count = this.countFitting(rest, style, widthPt);
        lines.push({ pieces: joined(rest.slice(0, count)), style });
        rest = rest.slice(count);
      } while (rest.length > 0);
      return lines;
    });
  }

  /** One line, in smaller type if need be: a figure broken over two lines would be misread. */
  fit(text: string, style: Style, widthPt: number): Line {
    const pieces = joined(this.charactersOf(text));
    const scale = Math.min(1, widthPt / this.widthOf({ pieces, style }));
    return { pieces, style: { ...style, sizePt: style.sizePt * scale } };
  }

  draw({ pieces, style }: Line, left: number, baseline: number): void {
    let x = left;
    for (const piece of pieces) {
      this.select(piece.face, style).fillColor(style.colour);
      this.pdf.text(piece.text, x, baseline, { lineBreak: false, baseline: 'alphabetic' });
      x += this.measure(piece, style);
    }
  }

  private charactersOf(text: string): Piece[] {
    return runsOf(text).flatMap((run) => {
      this.usedStandIns ||= !run.face;
      const printed = run.face ? run.text : standInFor(run.text);
      return Array.from(printed, (character) => ({
        text: character,
        face: run.face ?? LATIN_FACE,
      }));
    });
  }

  private countFitting(characters: Piece[], style: Style, widthPt: number): number {
    let width = 0;
    let lastBreak = 0;
    for (const [position, character] of characters.entries()) {
      width += this.measure(character, style);
      if (width > widthPt && character.text !== ' ') return lastBreak || Math.max(position, 1);
      if (MAY_END_LINE.test(character.text)) lastBreak = position + 1;
    }
    return characters.length;
  }

  private measure({ text, face }: Piece, style: Style): number {
    return this.select(face, style).widthOfString(text);
  }

  private select(face: Face, { weight, sizePt }: Style): PDFKit.PDFDocument {
    // A family's files share a font name, so pdfkit finds an open one again only by our name.
    const name = `${face.family} ${face.subset} ${weight}`;
    if (!this.registered.has(name)) this.pdf.registerFont(name, fontBytes(face, weight));
    this.registered.add(name);
    return this.pdf.font(name).fontSize(sizePt);
  }
}
