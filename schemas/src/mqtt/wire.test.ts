import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { data } from './data.ts';
import { desired } from './desired.ts';
import { ack, report } from './report.ts';
import { status } from './status.ts';

describe.each(Object.entries({ report, status, ack, desired, data }))('%s', (name, schema) => {
  const file = new URL(`../../examples/${name}.json`, import.meta.url);
  const { accepted, refused } = JSON.parse(readFileSync(file, 'utf8'));

  test.each(Object.entries(accepted))('accepts %s', (_title, message) => {
    expect(message).toMatchObject(schema.parse(message));
  });

  test.each(Object.entries(refused))('refuses %s', (_title, message) => {
    expect(schema.safeParse(message).success).toBe(false);
  });

  // `npx vitest run schemas --update` writes the file again.
  test('matches its published JSON Schema', async () => {
    const published = JSON.stringify(z.toJSONSchema(schema, { io: 'input' }), null, 2);
    await expect(`${published}\n`).toMatchFileSnapshot(`../../json/${name}.schema.json`);
  });
});
