import type { Schemas } from '../../api/client.ts';

type Cause = Schemas['HoldCause'];

export const holdCauses: Record<Cause, { title: string; explanation: string }> = {
  attestation_failed: {
    title: 'Device failed attestation',
    explanation:
      'The ticks are plausible, but the device could not show that it runs the right image and programs, so its count is in doubt. Its page says why. They stay held even if it is verified again. Accept if you trust the count.',
  },
  not_placed: {
    title: 'Task not placed there',
    explanation:
      'The device counted ticks for a task that was not placed on it at the time. Accept if the task really ran there for its tenant.',
  },
  exceeds_placement: {
    title: 'More ticks than its placement allows',
    explanation:
      'The task has more new ticks than milliseconds for which it was placed on the device. A placement recorded late can cause this; so can a faulty counter.',
  },
  exceeds_span: {
    title: 'More ticks than time passed',
    explanation:
      'Together, the tasks claim more CPU time than went by between two reports. One CPU cannot do that, so suspect the firmware.',
  },
  tier_not_given: {
    title: 'Tier never given',
    explanation:
      'The ticks were counted in a tier that this task has never had. Accepting counts them in the tier that the device named.',
  },
  counter_fell: {
    title: 'Counter went down',
    explanation:
      'A total was lower than before, though the counters had not restarted. There is nothing to bill and what was counted stays, so this can only be dismissed.',
  },
};
