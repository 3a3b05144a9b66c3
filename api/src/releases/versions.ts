import type { FleetVersions } from '@sublet/schemas/http/releases';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';

const MAX_VERSIONS_PER_FLEET = 20;

/** What each fleet's devices last said that they run, the most common image first. */
export async function listFleetVersions(db: Database): Promise<FleetVersions[]> {
  const { rows } = await sql<FleetVersions>`
    WITH counted AS (
      SELECT fleet_id, image_digest, count(*)::int AS devices,
        min(firmware_version) AS reported_version, min(chip) AS reported_chip,
        row_number() OVER (
          PARTITION BY fleet_id ORDER BY image_digest IS NULL, count(*) DESC, image_digest
        ) AS rank
      FROM devices LEFT JOIN device_inventories ON device_id = id
      WHERE archived_at IS NULL
      GROUP BY fleet_id, image_digest
    )
    SELECT fleets.id AS fleet, fleets.name AS "fleetName", sum(devices)::int AS "deviceCount",
      coalesce(sum(devices) FILTER (WHERE image_digest IS NULL), 0)::int AS "unreportedCount",
      coalesce(sum(devices) FILTER (
        WHERE image_digest IS NOT NULL AND rank > ${MAX_VERSIONS_PER_FLEET}
      ), 0)::int AS "otherCount",
      coalesce(json_agg(json_build_object(
        'digest', image_digest,
        'version', coalesce(releases.version, reported_version),
        'chip', coalesce(releases.chip, reported_chip),
        'release', releases.id,
        'isWithdrawn', withdrawn_at IS NOT NULL,
        'deviceCount', devices
      ) ORDER BY rank) FILTER (
        WHERE image_digest IS NOT NULL AND rank <= ${MAX_VERSIONS_PER_FLEET}
      ), '[]') AS versions
    FROM counted
    JOIN fleets ON fleets.id = fleet_id
    LEFT JOIN releases ON digest = image_digest
    GROUP BY fleets.id
    ORDER BY fleets.name, fleets.id`.execute(db);
  return rows;
}
