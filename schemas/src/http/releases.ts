import { z } from 'zod';
import { id } from '../ids.ts';
import { releaseFacts } from '../mqtt/update.ts';
import { instant, pageQuery, textLine } from './common.ts';
import { displayName } from './listing.ts';

export const MAX_IMAGE_BYTES = 16 * 1024 * 1024;
/** R and S, the key's id and a magic word, which follow the image in a release file. */
export const TRAILER_BYTES = 80;
export const MAX_RELEASE_BYTES = MAX_IMAGE_BYTES + TRAILER_BYTES;
export const OVERSIZED = 'The file is oversized: an image may have 16 MiB. Use a smaller one.';

export const MAX_KEY_CHARACTERS = 8192;
export const MAX_NOTES_CHARACTERS = 500;
export const IS_PRIVATE_KEY =
  'This is a private key, which must stay with you. Use the .pub file beside it.';

export function holdsPrivateKey(text: string): boolean {
  return /PRIVATE\s+KEY/i.test(text);
}

/** A key in PEM is ASCII, so this reads it from UTF-8 or UTF-16, with a byte order mark or none. */
export function decodeKeyFile(bytes: Uint8Array): string {
  return String.fromCharCode(...bytes.filter((byte) => byte > 0 && byte < 0x80));
}

export const imageFacts = releaseFacts.extend({
  version: z.string(),
  idfVersion: z.string(),
  compiled: z.string().meta({ description: 'The date and time, as the compiler wrote them.' }),
  segmentCount: z.int(),
  hasHash: z.boolean().meta({ description: 'A SHA-256 hash is appended.' }),
  secureBoot: z.literal([1, 2]).nullable().meta({ description: "The block's version, if any." }),
});
export type ImageFacts = z.infer<typeof imageFacts>;

export const inspectedImage = imageFacts
  .extend({
    keyId: z.string().nullable().meta({ description: 'Named by a release file, and unchecked.' }),
  })
  .meta({ id: 'InspectedImage' });

export const releaseKey = z
  .object({
    id: z.string(),
    name: z.string(),
    publicKey: z.string().meta({ description: 'In PEM.' }),
    releaseCount: z.int(),
    addedAt: instant,
    addedBy: z.string(),
    retiredAt: instant.nullable(),
  })
  .meta({ id: 'ReleaseKey' });
export type ReleaseKey = z.infer<typeof releaseKey>;

export const releaseKeys = z.object({ items: z.array(releaseKey) });

export const newReleaseKey = z.strictObject({
  name: displayName.refine((name) => !name.includes('-----BEGIN'), 'must be a name, not a key'),
  publicKey: z
    .string()
    .max(MAX_KEY_CHARACTERS, `must be at most ${MAX_KEY_CHARACTERS} characters`)
    .meta({ description: 'A P-256 public key in PEM.' }),
});

const keyReference = z.object({ id: z.string(), name: z.string(), isRetired: z.boolean() });

export const release = releaseFacts
  .extend({
    id: z.string(),
    version: z.string(),
    notes: z.string().nullable(),
    key: keyReference.meta({ description: 'The one that signed it.' }),
    trustedKeys: z.array(keyReference).meta({ description: 'Registered, and in the image.' }),
    programs: z
      .array(
        z.object({
          id: z.string(),
          label: z.string().nullable(),
          task: z.string(),
          tenant: z.string(),
          tenantName: z.string(),
          isApproved: z.boolean().meta({ description: 'Devices run it only while it is.' }),
          flashBytes: z.int(),
        }),
      )
      .meta({ description: 'As the build recorded them.' }),
    deviceCount: z.int().meta({ description: 'Devices that last said that they run it.' }),
    uploadedAt: instant,
    uploadedBy: z.string(),
    withdrawnAt: instant.nullable(),
  })
  .meta({ id: 'Release' });
export type Release = z.infer<typeof release>;

export const uploadedRelease = release
  .extend({
    isNew: z.boolean().meta({ description: 'False if the same image was uploaded before.' }),
    warnings: z.array(z.string()),
  })
  .meta({ id: 'UploadedRelease' });
export type UploadedRelease = z.infer<typeof uploadedRelease>;

export const releaseQuery = pageQuery.extend({ chip: id.optional() });

export const releaseUploadQuery = z.object({
  fleet: id.optional().meta({ description: "Refuses an image that is not for this fleet's chip." }),
  notes: textLine(MAX_NOTES_CHARACTERS).optional(),
  version: textLine(100).optional().meta({ description: "Ignored: the image's own is used." }),
});
export type ReleaseUploadQuery = z.infer<typeof releaseUploadQuery>;

export const fleetVersions = z
  .object({
    fleet: z.string(),
    fleetName: z.string(),
    deviceCount: z.int(),
    unreportedCount: z.int().meta({ description: 'Devices that have not said what they run.' }),
    otherCount: z.int().meta({ description: 'Devices on images beyond the 20 most common.' }),
    versions: z.array(
      z.object({
        digest: z.string(),
        version: z.string(),
        chip: z.string(),
        release: z.string().nullable().meta({ description: 'Null if the image is no release.' }),
        isWithdrawn: z.boolean(),
        deviceCount: z.int(),
      }),
    ),
  })
  .meta({ id: 'FleetVersions' });
export type FleetVersions = z.infer<typeof fleetVersions>;

/** For an image that holds no registered key's point. */
export const TRUSTS_NO_KEY =
  'The image trusts no registered key, so a device that takes it could never be updated over ' +
  'the air again. Build it with sublet firmware build --key.';
