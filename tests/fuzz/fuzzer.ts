import { seededDice } from './dice.ts';
import type { ApiDocument, Operation } from './document.ts';
import type { Handled } from './handlers.ts';
import { Knowledge } from './knowledge.ts';
import { damagedRequest, garbledRequest, type RawRequest, validRequest } from './requests.ts';
import { send } from './send.ts';

export interface Target {
  operation: Operation;
  caller: { role: string; token: string };
}

const STYLES = {
  plain: { build: validRequest, spice: 0 },
  extreme: { build: validRequest, spice: 0.4 },
  damaged: { build: damagedRequest, spice: 0 },
  garbled: { build: garbledRequest, spice: 0 },
};
export type Style = keyof typeof STYLES;

export const nameOf = ({ operation, caller }: Target) =>
  `${operation.method} ${operation.path} as ${caller.role}`;

function describe({ method, path, headers, body }: RawRequest): string {
  return `${method} ${path.slice(0, 500)} ${JSON.stringify(headers)} ${body.toString().slice(0, 1500)}`;
}

/** Sends requests one at a time, learns from what handlers accept, and keeps the score. */
export class Fuzzer {
  readonly dice;
  /** The first request to fail in each way. */
  readonly failures = new Map<string, string>();
  readonly pastValidation = new Set<string>();
  readonly accepted = new Set<string>();
  requests = 0;

  private readonly staff = new Knowledge();
  private readonly tenant = new Knowledge(this.staff);
  private readonly urls: string[];
  private lastHandled: Handled[] = [];

  constructor(seed: string, urls: string[]) {
    this.dice = seededDice(seed);
    this.urls = urls;
  }

  observe(handled: Handled): void {
    this.lastHandled.push(handled);
    this.staff.learn(handled);
    if (handled.role === 'tenant') this.tenant.learn(handled);
  }

  spare(ids: string[]): void {
    for (const known of [this.staff, this.tenant]) ids.forEach((id) => known.spared.add(id));
  }

  private build({ operation, caller }: Target, style: Style, document: ApiDocument): RawRequest {
    const { dice, urls } = this;
    // Now and then a tenant names things that are not its own.
    const keepsToItself = caller.role === 'tenant' && dice.chance(0.8);
    const known = keepsToItself ? this.tenant : this.staff;
    const { build, spice } = STYLES[style];
    const fullness = dice.pick(style === 'plain' ? [0, 0.2, 0.5] : [0.2, 0.5, 0.9]);
    return build(operation, { document, dice, known, urls, spice, fullness });
  }

  async attempt(api: { url: string; document: ApiDocument }, target: Target, style: Style) {
    const request = this.build(target, style, api.document);
    this.requests += 1;
    this.lastHandled = [];
    const { status, text } = await send(api.url, target.caller.token, request).catch(
      (error: unknown) => ({ status: undefined, text: `No whole answer: ${String(error)}` }),
    );

    const name = nameOf(target);
    const handled = this.lastHandled.find(({ operationId }) => operationId === target.operation.id);
    if (handled) this.pastValidation.add(name);
    if (status !== undefined && status < 400) {
      // An endless stream's handler has not returned yet.
      this.pastValidation.add(name);
      this.accepted.add(target.operation.id);
    }

    const lostItsToken = status === 401 && target.operation.roles !== undefined;
    if (status === undefined || status >= 500 || lostItsToken) {
      const error = handled && 'error' in handled.outcome ? handled.outcome.error : text;
      const failure = `${name} gave ${status}: ${String(error).slice(0, 200)}`;
      if (this.failures.has(failure)) return;
      this.failures.set(failure, describe(request));
      // At once, so that a long run that is cut short has still told what it found.
      console.error(`${failure}\n${describe(request)}`);
    }
  }
}
