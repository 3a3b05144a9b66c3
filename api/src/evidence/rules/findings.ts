import {
  type FailureList,
  MAX_FAILURES_PER_CHECK,
  type ProofCheck,
  proofCheck,
  type ProofFailure,
} from '@sublet/schemas/http/proof';

/** Collects failures. Each check has its own cap, so that a flood from one hides no other. */
export class Findings {
  private readonly kept = new Map<ProofCheck, ProofFailure[]>();
  private count = 0;

  fail(check: ProofCheck, item: string, message: string): void {
    this.count += 1;
    const ofCheck = this.kept.get(check) ?? [];
    if (ofCheck.length < MAX_FAILURES_PER_CHECK) ofCheck.push({ check, item, message });
    this.kept.set(check, ofCheck);
  }

  list(): FailureList {
    const failures = proofCheck.options.flatMap((check) => this.kept.get(check) ?? []);
    return { failures, failureCount: this.count };
  }
}
