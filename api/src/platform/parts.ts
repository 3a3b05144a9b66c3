import type { Running } from './services.ts';

/** What a process has started, so that it can be stopped. */
export class Parts {
  private readonly started: Running[] = [];

  readonly keep = <Part extends Running>(part: Part): Part => {
    this.started.unshift(part);
    return part;
  };

  /** For parts that use each other: the last to start stops first. */
  async stopInTurn(): Promise<void> {
    for (const part of this.started.splice(0)) await part.stop();
  }

  /** For parts that do not, so that a slow one takes no time from the rest. */
  async stopTogether(): Promise<void> {
    await Promise.all(this.started.splice(0).map((part) => part.stop()));
  }
}
