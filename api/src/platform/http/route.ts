import type { LiveTopic } from '@sublet/schemas/http/common';
import type { Permission } from '@sublet/schemas/permissions';
import type { Request, Response } from 'express';
import type { z } from 'zod';
import { type Change, recordAudit } from '../audit.ts';
import type { Database } from '../database.ts';
import { announce } from '../live.ts';
import type { Services } from '../services.ts';
import type { Actor } from './actor.ts';

type Access = Permission | 'public';

/** All that the router enforces and the OpenAPI document tells. */
interface Contract<Needs, Params, Query, Body, Answer> {
  /** The operation id. */
  name: string;
  tag: string;
  summary: string;
  description?: string;
  method: 'get' | 'post' | 'put' | 'patch' | 'delete';
  /** Under `/api/v1`, with parameters as `{name}`. */
  path: string;
  permission: Needs;
  /** It needs no database, and so is served while other routes are refused. */
  answersInOutage?: boolean;
  params?: Params;
  query?: Query;
  /** A JSON body. */
  body?: Body;
  /** A file as the body; the handler finds its bytes in `upload`. */
  upload?: {
    contentType: string;
    limitBytes: number;
    /** A refusal to give in place of the general 413. */
    overLimit?: () => Error;
  };
  /** By default 200, or 204 when there is no answer. */
  status?: number;
  answer?: Answer;
  /** The content type of an answer that the handler writes itself. */
  streams?: string;
}

interface Call<Needs, Params, Query, Body> {
  actor: Needs extends 'public' ? undefined : Actor;
  params: z.output<Params>;
  query: z.output<Query>;
  body: z.output<Body>;
  upload: Buffer;
  db: Database;
  now: Date;
  services: Services;
  request: Request;
  response: Response;
}

export type AnyCall = Call<Access, z.ZodType, z.ZodType, z.ZodType>;

export interface Route extends Contract<Access, z.ZodObject, z.ZodObject, z.ZodType, z.ZodType> {
  /** The audit action, on a route that changes something. */
  action?: string;
  handle: (call: AnyCall) => Promise<unknown>;
}

/** A route that changes nothing, or that keeps its own audit record. */
export function route<
  Needs extends Access,
  Params extends z.ZodObject,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Answer extends z.ZodType = z.ZodVoid,
>(
  definition: Contract<Needs, Params, Query, Body, Answer> & {
    handle: (call: Call<Needs, Params, Query, Body>) => Promise<NoInfer<z.output<Answer>>>;
  },
): Route {
  return definition;
}

type Changed<Answer> = Change & (Answer extends z.ZodVoid ? unknown : { answer: z.output<Answer> });

/** A route that changes something. The change, its audit entry and its live event commit together. */
export function changeRoute<
  Params extends z.ZodObject,
  Query extends z.ZodObject,
  Body extends z.ZodType,
  Answer extends z.ZodType = z.ZodVoid,
>(
  definition: Contract<Permission, Params, Query, Body, Answer> & {
    action: string;
    announces: LiveTopic[];
    handle: (call: Call<Permission, Params, Query, Body>) => Promise<NoInfer<Changed<Answer>>>;
  },
): Route {
  const { action, announces, handle } = definition;

  function handleInTransaction(call: Call<Permission, Params, Query, Body>): Promise<unknown> {
    return call.db.transaction().execute(async (db) => {
      const changed: Change & { answer?: unknown } = await handle({ ...call, db });
      const { answer, ...change } = changed;
      await recordAudit(db, {
        ...change,
        action,
        actor: call.actor.label,
        address: call.request.ip,
      });
      await announce(db, announces);
      return answer;
    });
  }

  return { ...definition, handle: handleInTransaction };
}

export function successStatus(contract: Route): number {
  const hasContent = contract.answer !== undefined || contract.streams !== undefined;
  return contract.status ?? (hasContent ? 200 : 204);
}
