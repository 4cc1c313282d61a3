import { homedir, hostname, userInfo } from 'node:os';
import { realPath } from '../../common/real-path';
import { confinedEnvironment, hostEnvironment } from '../../terminals/environment';
import { userEnvironment } from '../../terminals/login-environment';
import type { Services } from '../services';
import type { PersonalNames } from './redact';

/** These variables hold no secret, although a sandbox drops them. Their values are common words and paths. */
const HARMLESS = /^(MUSTER_|ELECTRON_|XDG_|GIT_(DIR|WORK_TREE|PREFIX)$|(WAYLAND_)?DISPLAY$|VSCODE_)/;

/** Lists the secrets that a command or a provider may repeat: keys, headers, and the credentials in variables. */
export function knownSecrets({ models, keys, settings }: Pick<Services, 'models' | 'keys' | 'settings'>): string[] {
  const all = userEnvironment();
  const kept = confinedEnvironment(hostEnvironment(models.keyVariables(), all));
  const { providers, projects, machines } = settings.current();
  // The user lets a variable into the sandbox only because it is a credential.
  const allowed = Object.values(projects).flatMap(({ sandbox }) => sandbox.variables);
  const variables = Object.keys(all).filter((name) => !(name in kept) && !HARMLESS.test(name));
  return [
    ...[...variables, ...allowed].map((name) => all[name]),
    ...models.providers().map(({ id }) => keys.get(id)?.key),
    ...Object.values(providers).flatMap(({ headers = {}, env = {} }) => [headers, env].flatMap(Object.values<string>)),
    ...Object.values(machines).flatMap((machine) => (machine.kind === 'kubernetes' ? variablesIn(machine.pod) : [])),
  ].filter((secret) => secret !== undefined);
}

/** Lists the values that a pod's template gives to variables, which a cluster repeats when it refuses the template. */
function variablesIn(part: unknown, isInEnv = false): string[] {
  if (typeof part !== 'object' || part === null) return [];
  return Object.entries(part).flatMap(([key, value]) =>
    isInEnv && key === 'value' && typeof value === 'string' ? [value] : variablesIn(value, isInEnv || key === 'env'),
  );
}

export function personalNames(musterHome: string, project: string | null): PersonalNames {
  const { USER, USERNAME, LOGNAME, USERDOMAIN, COMPUTERNAME } = process.env;
  const homes = [homedir(), realPath(homedir())];
  const given = (names: (string | undefined)[]): string[] => names.filter((name) => name !== undefined);
  return {
    folders: [
      ...(project === null ? [] : [{ path: project, shown: '<project>' }]),
      { path: musterHome, shown: '<muster-home>' },
      ...homes.map((path) => ({ path, shown: '~' })),
    ],
    users: given([accountName(), USER, USERNAME, LOGNAME]),
    hosts: given([hostname(), hostname().split('.')[0], COMPUTERNAME, USERDOMAIN]),
  };
}

function accountName(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // In a container, the user's id may have no name.
    return undefined;
  }
}
