import type { Basis } from '@sublet/schemas/evidence';
import type { Statement } from '@sublet/schemas/http/bills';
import { addMonths, monthOf } from '@sublet/schemas/months';
import { termsIn } from '../../pricing/rules/plans.ts';
import {
  type Account,
  type Issued,
  type Measure,
  ownLines,
  sumBy,
  tariffOf,
  withBorrowedPrices,
} from './account.ts';
import { correctionLines, lateLines, linesThatBear } from './corrections.ts';
import { freezeQuantities, type FrozenRating, frozenTariff } from './frozen.ts';
import { unpricedTiers } from './rating.ts';
import { statementOf } from './statement.ts';

/** All that one tenant's bill for one month is made from. */
export interface Books {
  account: Account;
  issued: Issued[];
  /** Everything in the bill's month, and the ticks of each invoiced month before it, by charge. */
  measures: Measure[];
  /** Notes on the bill's month: waits for programs, and changes that the tenant was told of. */
  notices: string[];
}

export interface Draft {
  statement: Statement;
  plan: { id: string; name: string };
  rating: FrozenRating;
  /** All that its corrections are priced from. */
  basis: Basis;
  /** Numbers of the invoices whose months it corrects. */
  corrects: string[];
  unpricedTiers: string[];
}

function quantitiesIn({ measures }: Books, month: string) {
  const inMonth = measures.filter((measure) => measure.month === month);
  return sumBy(inMonth, 'charge');
}

/**
 * Any ended month may be finalised next, so each carries the corrections of those before it. The
 * running month leaves them to last month's draft while there is one, so that they show once.
 */
function monthsToCorrect({ issued }: Books, month: string, now: Date): Issued[] {
  const lastMonth = addMonths(monthOf(now), -1);
  const isLastMonthInvoiced = issued.some((invoice) => invoice.month === lastMonth);
  const carries = month <= lastMonth || (month === monthOf(now) && isLastMonthInvoiced);
  return carries ? issued.filter((invoice) => invoice.month < month) : [];
}

function asCorrected(books: Books, { number, month, rating }: Issued, digits: number) {
  const quantities = quantitiesIn(books, month);
  const tariff = frozenTariff(rating, month, digits);
  const { terms } = withBorrowedPrices(tariff, quantities, books.account.plans);
  return { number, month, rating: { ...rating, terms }, ticks: freezeQuantities(quantities).ticks };
}

function basisOf(books: Books, month: string, digits: number, now: Date): Basis {
  const corrected = monthsToCorrect(books, month, now)
    .map((invoice) => asCorrected(books, invoice, digits))
    .filter((one) => lateLines(one, books.issued, digits).length > 0);
  const stood = books.issued.map((invoice) => ({
    number: invoice.number,
    month: invoice.month,
    lines: linesThatBear(invoice.lines, month, corrected),
  }));
  return { stood, corrected };
}

/** The bill for a month that is not invoiced: what finalising it now would freeze. */
export function draftBill(books: Books, month: string, now: Date): Draft {
  const { account } = books;
  const quantities = quantitiesIn(books, month);
  const tariff = withBorrowedPrices(tariffOf(account, month), quantities, account.plans);
  const { terms, digits } = tariff;

  const basis = basisOf(books, month, digits, now);
  const lines = [
    ...ownLines(account, quantities, tariff),
    ...correctionLines(month, basis, digits),
  ];
  const taxes = [account.tax, ...basis.corrected.map(({ rating }) => rating.tax)];
  const statement = statementOf(lines, digits, taxes);
  return {
    statement: { ...statement, notes: [...statement.notes, ...books.notices] },
    plan: termsIn(account.plans, month).plan,
    rating: { terms, tax: account.tax, reserved: freezeQuantities(quantities).reserved },
    basis,
    corrects: basis.corrected.map(({ number }) => number),
    unpricedTiers: unpricedTiers(quantities, terms),
  };
}
