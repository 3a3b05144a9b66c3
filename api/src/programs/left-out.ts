import { sql } from 'kysely';

/**
 * A condition on `placements`: the device has confirmed it and lists its tasks, but not this one.
 * Either its image has too few slots, or its desired state had no room.
 */
export const isLeftOut = sql<boolean>`(
  EXISTS (SELECT FROM reported_programs AS held WHERE held.device_id = placements.device_id)
  AND EXISTS (
    SELECT FROM device_states AS heard
    WHERE heard.device_id = placements.device_id AND reported_version >= placements.added_in_version)
  AND NOT EXISTS (
    SELECT FROM reported_programs AS held
    WHERE held.device_id = placements.device_id AND held.task_id = placements.task_id)
)`;
