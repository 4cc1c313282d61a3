import { confinedEnvironment, type Environment, hostEnvironment, UNATTENDED } from '../../../terminals/environment';
import { cacheVariables } from '../../../terminals/sandboxes/caches';
import { HIDDEN_IN_HOME, NAMED_BY } from '../../../terminals/sandboxes/hidden-paths';
import { SETTINGS_IN_HOME } from '../../../terminals/sandboxes/redacted-files';
import { hasSandbox } from '../facts';
import { type Code, homeWord, word, words } from '../session/words';
import type { Site } from '../site';
import confine from './confine.sh?raw';

export const CONFINE_SCRIPT = `hidden=${word(HIDDEN_IN_HOME.join(' '))} settings=${word(SETTINGS_IN_HOME.join(' '))}\n${confine}`;

export interface Launch {
  /** The program and its arguments, as words. */
  command: Code;
  variables?: Environment;
  /** Matches the variables of the machine's login that the program gets, although they look like credentials. */
  keeps?: RegExp | undefined;
  readOnly?: boolean | undefined;
  /** Runs before the program. In a sandbox, it may add to the arguments of bubblewrap. */
  before?: Code;
}

/** Returns the script that starts a program at the top of a site's files, confined as far as the machine allows. */
export function launchScript(site: Site, { command, variables, keeps, readOnly, before = '' }: Launch): Code {
  const { facts, run, options } = site;
  const isConfined = hasSandbox(facts);
  const own = {
    ...UNATTENDED,
    TMPDIR: isConfined ? '/tmp' : `${run}/tmp`,
    ...(!facts.isPod && { PORT: String(site.port) }),
    ...(isConfined && cacheVariables(`${site.project}/caches`)),
    ...variables,
  };
  const start = [
    'command . "$session/environment" 2>/dev/null',
    // Some of the variables that name credentials are about to be withheld.
    isConfined
      ? `named="${NAMED_BY.filter((name) => facts.variables.includes(name))
          .map((name) => `$${name}`)
          .join(':')}"`
      : '',
    `unset -v ${['OLDPWD', 'AGENT_ENVIRONMENT', ...withheldVariables(site, keeps)].join(' ')}`,
    `export ${words(Object.entries(own).map((pair) => pair.join('=')))}`,
    // An image may have no home folder for the pod's user.
    facts.isPod ? '[ -w "$HOME" ] || export HOME="$TMPDIR"' : '',
  ];
  if (!isConfined) return [...start, before, `cd ${word(site.top)} && exec ${command}`].join('\n');

  const inPlace = (option: string, path: Code): Code => `${option} ${path} ${path}`;
  const mounts = [
    ...options.allowed.readable.map((path) => inPlace('--ro-bind-try', homeWord(path))),
    ...options.allowed.writable.map((path) => inPlace('--bind-try', homeWord(path))),
    `--tmpfs ${word(facts.root)}`,
    inPlace('--ro-bind', word(site.control)),
    inPlace('--bind', word(site.state)),
    inPlace('--ro-bind', word(`${site.project}/objects`)),
    inPlace('--bind', word(`${site.project}/caches`)),
    `${readOnly ? '--ro-bind' : '--bind'} ${words([`${run}/files`, site.top])}`,
    `--chdir ${word(site.top)}`,
    ...(options.network ? [] : ['--unshare-net']),
  ];
  return [
    ...start,
    `run=${word(run)}`,
    `set -- ${options.hidden.map(homeWord).join(' ')}`,
    '. "$session/confine.sh"',
    before,
    `exec bwrap "$@" ${mounts.join(' ')} ${command}`,
  ].join('\n');
}

/** A pod has only the variables that the user gave it. A login may have keys, which are withheld as they are here. */
function withheldVariables({ facts, options }: Site, keeps: RegExp | undefined): string[] {
  if (facts.isPod) return [];
  const all = Object.fromEntries(facts.variables.map((name) => [name, '']));
  const withoutKeys = hostEnvironment([], all, options.allowed, 'linux');
  const kept = hasSandbox(facts) ? confinedEnvironment(withoutKeys, options.allowed, 'linux') : withoutKeys;
  return facts.variables.filter((name) => !Object.hasOwn(kept, name) && !keeps?.test(name));
}
