import type pg from 'pg';
import { openSession } from './database.ts';

/** A connection of its own, since a busy pool says nothing about the database. */
export class Probe {
  private readonly url: string;
  private session: pg.Client | undefined;
  private isStopped = false;
  openedAtMs = 0;

  constructor(url: string) {
    this.url = url;
  }

  /** One lost connection is no outage, so an old one that fails is replaced at once. */
  async run(work: (session: pg.Client) => Promise<unknown>): Promise<void> {
    const isFresh = this.session === undefined;
    try {
      if (isFresh) this.openedAtMs = performance.now();
      this.session ??= await openSession(this.url, () => undefined);
      await work(this.session);
    } catch (error) {
      this.close();
      if (isFresh || this.isStopped) throw error;
      await this.run(work);
    }
  }

  stop(): void {
    this.isStopped = true;
    this.close();
  }

  close(): void {
    void this.session?.end();
    this.session = undefined;
  }
}
