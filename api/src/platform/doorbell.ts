import type { LiveTopic } from '@sublet/schemas/http/common';
import type { LiveFeed } from './live.ts';

/** Lets background work sleep until a topic is announced. A ring while it works is not missed. */
export class Doorbell {
  private hasRung = false;
  private wake: (() => void) | undefined;

  /** It listens for as long as the feed runs. */
  constructor(live: LiveFeed, topic: LiveTopic) {
    live.subscribe((announced) => {
      if (announced !== topic) return;
      this.hasRung = true;
      this.wake?.();
    });
  }

  async wait(atMostMs: number, signal: AbortSignal): Promise<void> {
    if (!this.hasRung && !signal.aborted) {
      await new Promise<void>((resolve) => {
        const wake = () => {
          clearTimeout(timer);
          signal.removeEventListener('abort', wake);
          resolve();
        };
        const timer = setTimeout(wake, atMostMs);
        signal.addEventListener('abort', wake);
        this.wake = wake;
      });
    }
    this.hasRung = false;
  }
}
