import { z } from 'zod';
import { parseJson } from '../../../common/parse-json';

const CREDENTIAL_NAME = /key|token|secret|pass|auth|credential|cookie|(^|_)pat$/i;
/** Matches a path, a mail address, or a web address with no password and no query. */
const EVERYDAY_VALUE = /^([~/]|[a-z]:[\\/]|[\w.+-]+@[\w.-]+$|https?:\/\/[\w.:-]+\/?$)/i;

/** Returns the keychain's names for one server's secrets. They cannot clash with a provider's, which has no colon. */
export function vaultNames(key: string, project: string | null): Record<'values' | 'inputs' | 'signIn', string> {
  // A project's server never gets what was saved for another of the same name.
  const id = project === null ? `mcp:${key}` : `project-mcp:${JSON.stringify([project, key])}`;
  return { values: id, inputs: `inputs:${id}`, signIn: `sign-in:${id}` };
}

export function readSecrets(saved: string | undefined): Record<string, string> {
  return z.record(z.string(), z.string()).safeParse(parseJson(saved ?? '{}')).data ?? {};
}

/**
 * Makes a function that takes a server's secrets out of its output, which goes to the log and to a model. Values such
 * as `true` or a folder stay, because answers would be useless without them.
 */
export function secretHider(values: Record<string, string>, tokens: Iterable<string> = []): (text: string) => string {
  const secrets = Object.entries(values)
    .filter(([name, value]) => CREDENTIAL_NAME.test(name) || (value.length >= 12 && !EVERYDAY_VALUE.test(value)))
    .map(([, value]) => value.trim().replace(/^(bearer|basic|token) +/i, ''))
    .concat([...tokens])
    .filter((value) => value.length >= 6)
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1)])
    .toSorted((a, b) => b.length - a.length);
  return (text) => secrets.reduce((hidden, secret) => hidden.replaceAll(secret, '[hidden]'), text);
}
