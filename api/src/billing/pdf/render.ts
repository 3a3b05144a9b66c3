import { buffer } from 'node:stream/consumers';
import type { Attachment } from '../../platform/mail/smtp.ts';
import type { IssuedDocument } from '../invoices/issued.ts';
import { COLOURS, drawStrips, PAGE, paginate } from './layout.ts';
import { closingOf, footerOf, openingOf } from './sections.ts';
import { tableOf } from './table.ts';
import { Typesetter } from './typeset.ts';
import { nameOf } from './wording.ts';

const FOOTER_GAP_PT = 14;

function stampVoid(setter: Typesetter): void {
  const stamp = setter.fit('VOID', { sizePt: 170, weight: 700, colour: COLOURS.alarm }, PAGE.width);
  const [x, y] = [PAGE.width / 2, PAGE.height / 2];
  setter.pdf
    .save()
    .rotate(-35, { origin: [x, y] })
    .fillOpacity(0.14);
  setter.draw(stamp, x - setter.widthOf(stamp) / 2, y + stamp.style.sizePt / 3);
  setter.pdf.restore();
}

/** Draws on the frozen document alone, so it gives the same pages whenever it is asked. */
export async function renderPdf(issued: IssuedDocument): Promise<Attachment> {
  const { default: PDFDocument } = await import('pdfkit');
  const name = nameOf(issued);
  const pdf = new PDFDocument({
    size: 'A4',
    margin: 0,
    autoFirstPage: false,
    lang: 'en',
    displayTitle: true,
    info: { Title: name, Creator: 'Sublet', CreationDate: issued.issued_at },
  });
  const setter = new Typesetter(pdf);

  const pages = paginate([
    ...openingOf(setter, issued),
    ...tableOf(setter, issued),
    ...closingOf(setter, issued),
  ]);
  for (const [position, strips] of pages.entries()) {
    pdf.addPage();
    drawStrips(strips, PAGE.margin);
    drawStrips(footerOf(setter, name, position + 1, pages.length), PAGE.bottom + FOOTER_GAP_PT);
    if (issued.voided_at) stampVoid(setter);
  }
  pdf.end();

  return {
    filename: `${issued.number}.pdf`,
    contentType: 'application/pdf',
    content: await buffer(pdf),
  };
}
