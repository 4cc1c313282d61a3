import { ProblemError } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import { toText } from '../paths';
import { lacksUnfetchedObject, NO_PROMPTS } from './git';

/** A key of git's configuration and its value, with one character for each byte. */
export type Setting = readonly [key: string, value: string];

/** These settings and variables say how the user reaches a remote, and how they sign in there. */
const TRANSPORT_KEYS = /^((credential|http|url|protocol|ssh)\..+|core\.sshcommand|remote\..+\.(proxy|uploadpack))$/;
const TRANSPORT_VARIABLES = /^GIT_(SSH|SSL)/;

/** Returns the remotes from which a partial clone gets what it lacks. Any other repository has none. */
function promisorsOf(settings: readonly Setting[]): { name: string; url: string }[] {
  const names = settings.flatMap(([key, value]) => {
    if (key === 'extensions.partialclone') return value;
    return (/^(true|yes|on|1)$/i.test(value) && /^remote\.(.+)\.promisor$/.exec(key)?.[1]) || [];
  });
  return [...new Set(names)].flatMap((name) => {
    const url = settings.find(([key]) => key === `remote.${name}.url`)?.[1];
    return url ? { name, url } : [];
  });
}

/** Lets a run's repository fetch missing objects into itself. These remotes have no branches, password or way to push. */
export function promisorSettings(settings: readonly Setting[]): Setting[] {
  return promisorsOf(settings).flatMap(({ name, url }): Setting[] => [
    [`remote.history-of-${name}.url`, url.replace(/^(https?:\/\/)[^/]+@/i, '$1')],
    [`remote.history-of-${name}.pushurl`, '/subagents-cannot-push'],
    [`remote.history-of-${name}.promisor`, 'true'],
    ['promisor.quiet', 'true'],
  ]);
}

/** Returns variables that let a copy of a partial clone fetch as the user does. Their secrets thus reach no file. */
export function fetchingAsUser(settings: readonly Setting[]): Record<string, string> | undefined {
  const remotes = promisorsOf(settings).flatMap(({ name, url }): Setting[] => [
    [`remote.${name}.url`, url],
    [`remote.${name}.promisor`, 'true'],
  ]);
  if (remotes.length === 0) return undefined;
  const all = [...remotes, ...settings.filter(([key]) => TRANSPORT_KEYS.test(key))];
  const numbered = all.flatMap(([key, value], index): Setting[] => [
    [`GIT_CONFIG_KEY_${index}`, toText(key)],
    [`GIT_CONFIG_VALUE_${index}`, toText(value)],
  ]);
  const inherited = Object.entries(process.env).flatMap(([name, value = '']): Setting[] =>
    TRANSPORT_VARIABLES.test(name) ? [[name, value]] : [],
  );
  return {
    ...Object.fromEntries([...inherited, ...numbered]),
    GIT_CONFIG_COUNT: String(all.length),
    ...NO_PROMPTS,
  };
}

/** Throws the error again, with the cause and the cure if git could not fetch what a partial clone lacks. */
export function explainMissingHistory(error: unknown): never {
  if (!lacksUnfetchedObject(error)) throw error;
  throw new ProblemError(
    `This repository is a partial clone, and its remote did not give the older files (${oneLine(error.stderr, 300)}). ` +
      'Use commands that need none, such as a plain git log. The user can get them all with `git fetch --refetch --no-filter`.',
  );
}
