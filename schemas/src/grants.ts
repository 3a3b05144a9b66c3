import { z } from 'zod';

export const MAX_GRANTS = 16;

/** The name of a secret, sensor, topic, file or manufacturer's call, as a program spells it. */
export const serviceName = z
  .string()
  .regex(
    /^[a-z0-9_-]{1,32}$/,
    'must be 1 to 32 lower-case letters, digits, hyphens or underscores',
  );

/** Something that a task may use only once it is approved. */
export const grant = z
  .string()
  .regex(
    /^((sensor|call):[a-z0-9_-]{1,32}|peer:[a-z0-9_-]{1,64}|service:(mac|sign))$/,
    'must be sensor:NAME, peer:TASK, service:mac, service:sign or call:NAME',
  );
