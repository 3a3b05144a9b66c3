import { Problem } from './problem.ts';

/** Counts this process's long answers by who asked, so that nobody can take them all. */
export class Places {
  private readonly taken = new Map<string, number>();
  private readonly most: number;
  private readonly what: string;

  constructor(most: number, what: string) {
    this.most = most;
    this.what = what;
  }

  /** Takes one of the holder's places, or refuses with 429. Gives the function that frees it. */
  take(holder: string): () => void {
    const held = this.taken.get(holder) ?? 0;
    if (held >= this.most) {
      throw new Problem(429, `${this.most} ${this.what} are under way. Try again shortly.`);
    }

    this.taken.set(holder, held + 1);
    return () => {
      const left = (this.taken.get(holder) ?? 1) - 1;
      if (left === 0) this.taken.delete(holder);
      else this.taken.set(holder, left);
    };
  }
}
