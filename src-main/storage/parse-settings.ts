import { describeIssues } from '../../src-shared/problem';
import { type Settings, settingsSchema } from '../../src-shared/settings/settings';
import type { Json } from './json-file';
import { mistakenKeys } from './mistaken-keys';

/** Throws an error that names each key that is wrong. */
export function parseSettings(json: Json): Settings {
  const mistaken = mistakenKeys(settingsSchema, json);
  if (mistaken.length > 0) throw new Error(mistaken.join('; '));
  const parsed = settingsSchema.safeParse(json);
  if (!parsed.success) throw new Error(describeIssues(parsed.error));
  return parsed.data;
}
