import type { Tone } from '../../ui/status.tsx';

/** One line of "Needs attention". It shows only while its count is above zero. */
export interface Concern {
  count: number;
  title: string;
  why: string;
  tone: Tone;
  action?: {
    label: string;
    to: '/grants' | '/holds' | '/devices' | '/month-end' | '/programs' | '/invoices';
    search?: Record<string, string>;
  };
}
