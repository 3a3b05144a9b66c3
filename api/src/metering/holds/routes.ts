import { pageOf } from '@sublet/schemas/http/common';
import {
  hold,
  holdReview,
  holdReviewResult,
  holdsQuery,
  holdSummary,
  holdSummaryQuery,
} from '@sublet/schemas/http/holds';
import { sql } from 'kysely';
import { readCursor, toPage } from '../../platform/http/paging.ts';
import { changeRoute, route } from '../../platform/http/route.ts';
import { holdsMatching, selectHolds } from './queries.ts';
import { reviewHolds } from './review.ts';

const listHolds = route({
  name: 'listHolds',
  tag: 'Held usage',
  summary: 'List usage that waits for review, newest first',
  method: 'get',
  path: '/holds',
  permission: 'holds.read',
  query: holdsQuery,
  answer: pageOf(hold),
  async handle({ db, query }) {
    const lastId = readCursor(query.cursor, hold.shape.id);
    let holds = selectHolds(db, query).orderBy('holds.id', 'desc');
    if (lastId !== undefined) holds = holds.where('holds.id', '<', lastId);

    return toPage(await holds.limit(query.limit + 1).execute(), query.limit, {
      keyOf: (row) => row.id,
      present: (row) => ({
        id: row.id,
        device: row.device_id,
        epoch: row.epoch,
        task: row.task_id,
        tier: row.tier_id,
        tenant: row.tenant_id,
        cause: row.cause,
        reportedTicks: row.reported_ticks,
        markTicks: row.mark_ticks,
        heldTicks: row.held_ticks,
        from: row.span_from.toISOString(),
        to: row.span_to.toISOString(),
        heldAt: row.held_at.toISOString(),
        cannotAccept: row.cannot_accept,
      }),
    });
  },
});

const summariseHolds = route({
  name: 'summariseHolds',
  tag: 'Held usage',
  summary: 'Count held usage by cause',
  method: 'get',
  path: '/holds/summary',
  permission: 'holds.read',
  query: holdSummaryQuery,
  answer: holdSummary,
  async handle({ db, query }) {
    const causes = await holdsMatching(db, query)
      .select([
        'cause',
        sql<number>`count(*)::int`.as('holds'),
        sql<number>`count(DISTINCT device_id)::int`.as('devices'),
        sql<string>`sum(held_ticks)`.as('heldTicks'),
      ])
      .groupBy('cause')
      .orderBy('cause')
      .execute();
    return { causes };
  },
});

const review = changeRoute({
  name: 'reviewHolds',
  tag: 'Held usage',
  summary: 'Accept or discard held usage, by id or by cause',
  method: 'post',
  path: '/holds/review',
  permission: 'holds.review',
  action: 'holds.review',
  announces: ['holds'],
  body: holdReview,
  answer: holdReviewResult,
  async handle({ db, body }) {
    const answer = await reviewHolds(db, body);
    return {
      answer,
      subject: body.device === undefined ? { type: 'holds' } : { type: 'device', id: body.device },
      details: { ...body, reviewed: answer.reviewed, ticks: answer.ticks },
    };
  },
});

export const holdRoutes = [listHolds, summariseHolds, review];
