import { nearMiss } from './near-miss';

/** Each field that Muster reads, with its names in other products. */
const FIELDS = [
  ['name'],
  ['description'],
  ['prompt', 'systemPrompt'],
  ['model', 'models'],
  ['thinking', 'effort', 'reasoningEffort'],
  ['tools', 'allowedTools', 'toolsets'],
  ['disallowedTools', 'excludeTools', 'deniedTools'],
  ['permission', 'permissions'],
  ['permissionMode'],
  ['readonly'],
  ['skills'],
  ['agents'],
  ['timeoutSeconds', 'timeoutMs', 'timeoutMins'],
  ['maxSteps', 'maxTurns', 'steps'],
  ['color', 'colour'],
  ['disable', 'disabled'],
  ['kind'],
  ['disableModelInvocation'],
] as const;

export type Field = (typeof FIELDS)[number][0];

/** Letter case, spaces and punctuation make no difference to a name. */
export function fold(name: string): string {
  return name.toLowerCase().replaceAll(/[^\p{L}\p{N}]/gu, '');
}

const BY_NAME = new Map(FIELDS.flatMap((names) => names.map((name): [string, Field] => [fold(name), names[0]])));
const RESTRICTING: readonly Field[] = ['tools', 'disallowedTools', 'permission', 'permissionMode', 'readonly'];
const RESTRICTIONS = [...BY_NAME.keys()].filter(isRestriction);

export function fieldNamed(key: string): Field | undefined {
  return BY_NAME.get(fold(key));
}

/** Whether the key names a field that takes tools away. Such a field must never be passed over as prose. */
export function isRestriction(key: string): boolean {
  return RESTRICTING.some((field) => field === fieldNamed(key));
}

/** Whether a word begins with the name of a restricting field, as when the name has run into its value. */
export function beginsAsRestriction(word: string): boolean {
  return RESTRICTIONS.some((name) => fold(word).startsWith(name));
}

/** Returns the restricting field of which an unknown key seems to be a misspelling. */
export function misspeltRestriction(key: string): Field | undefined {
  return BY_NAME.get(nearMiss(fold(key), RESTRICTIONS) ?? '');
}
