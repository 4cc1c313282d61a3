import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { ProblemError } from '../../../../src-shared/problem';
import { IN_KEYCHAIN, splitCommandLine } from '../../../../src-shared/settings/mcp';
import { confinedEnvironment, type Environment } from '../../../terminals/environment';
import { CLIENT_SECRET, type Entry, type OAuthSettings, secretsOf } from './entries';
import { filled, type Needs, needsOf, type Sources, textOfFile } from './placeholders';

/** A server inherits these variables, because it is not sandboxed, and may open a browser or start a container. */
const DESKTOP =
  /^((WAYLAND_)?DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|DBUS_SESSION_BUS_ADDRESS|(DOCKER|CONTAINER)_HOST|SSH_AUTH_SOCK|KUBECONFIG)$/;

export interface CommandLaunch {
  command: string;
  args: string[];
  cwd: string;
  env: Environment;
}

export interface RemoteLaunch {
  url: URL;
  sse: boolean;
  headers: Environment;
  /** This is null if the server does not sign in through the browser. */
  oauth: OAuthSettings | null;
}

/** An entry with its placeholders filled in. `secrets` holds the values put in, to hide them in the server's output. */
export type Launch = { secrets: Environment } & (CommandLaunch | RemoteLaunch);

interface Surroundings extends Sources {
  /** The entry's values in the keychain. */
  saved: Record<string, string>;
  /** Whether the entry comes from a project's file, and so runs in that folder. */
  ofProject: boolean;
}

export function needsOfEntry(entry: Entry, saved: Record<string, string>): Needs {
  const { target, cwd = '', envFile, oauth } = entry;
  const needs = needsOf([
    ...('url' in target
      ? [target.url]
      : [target.command, ...wordsOfLine(target.command), ...target.args, cwd, envFile ?? '']),
    ...Object.entries(secretsOf(entry)).map(([name, value]) => (value === IN_KEYCHAIN ? (saved[name] ?? '') : value)),
    (oauth && oauth.clientId) || '',
  ]);
  return envFile ? { ...needs, files: [...needs.files, envFile] } : needs;
}

export function launchOf(entry: Entry, surroundings: Surroundings): Launch {
  const { saved, ofProject, folder, inputs } = surroundings;
  // Other products start a server in the project, so that is what a project's files mean by PWD.
  const host = ofProject ? { ...surroundings.host, PWD: folder } : surroundings.host;
  const sources: Sources = { host, inputs, folder };
  const fill = (text: string): string => filled(text, sources);
  const { target, envFile } = entry;
  const given: Environment = {};
  if (envFile) Object.assign(given, parseEnv(textOfFile(envFile, sources)));
  for (const [name, written] of Object.entries(secretsOf(entry))) {
    const isSecret = written === IN_KEYCHAIN;
    const value = isSecret ? saved[name] : written;
    if (value === undefined) throw new ProblemError(`The value of ${name} is not in the keychain. Enter it again.`);
    given[name] = filled(value, sources, { isSecret });
  }
  // Node's error would quote a value that it rejects, so such values are refused here first.
  const forbidden = 'url' in target ? /[^\t -~]/ : /\0/;
  const bad = Object.entries(given).find(([, value]) => forbidden.test(value.trim()));
  if (bad) throw new ProblemError(`The value of ${bad[0]} has a character that cannot be sent. Enter it again.`);
  const { [CLIENT_SECRET]: clientSecret, ...values } = given;
  const secrets = { ...takenFromOutside(entry, surroundings), ...given };

  if ('url' in target) {
    const url = URL.parse(fill(target.url));
    if (!url || !/^https?:$/.test(url.protocol)) throw new ProblemError('Its address is not valid. Correct it.');
    if (url.username || url.password)
      throw new ProblemError('Its address holds a user name or a password. Use an Authorization header.');
    const clientId = entry.oauth && entry.oauth.clientId ? fill(entry.oauth.clientId) : undefined;
    const oauth = signsIn(entry) ? { ...entry.oauth, clientId, clientSecret } : null;
    return { url, sse: entry.sse, headers: values, oauth, secrets };
  }

  // The user's own server does not start in the project, where a cloned repository could decide what `npx` runs.
  const cwd = resolve(ofProject ? folder : homedir(), fill(entry.cwd ?? '.'));
  if (!existsSync(cwd)) throw new ProblemError(`Its folder ${cwd} does not exist. Correct "cwd".`);
  const [command = '', ...args] = wordsOf(target, cwd, (text) => filled(text, { ...sources, own: values }));
  const desktop = Object.fromEntries(Object.entries(host).filter(([name]) => DESKTOP.test(name)));
  return { command, args, cwd, secrets, env: { ...confinedEnvironment(host), ...desktop, ...values } };
}

/** Splits a command into words. A command with no arguments may be a whole command line. */
function wordsOf(
  { command, args }: { command: string; args: string[] },
  cwd: string,
  fill: (text: string) => string,
): string[] {
  if (args.length > 0 || existsSync(resolve(cwd, fill(command)))) return [command, ...args].map(fill);
  // A variable that stands for the program may hold its first arguments too.
  return wordsOfLine(command).flatMap((word, index) =>
    index === 0 && /^\$\{.*\}$/.test(word) && !existsSync(fill(word)) ? splitCommandLine(fill(word)) : fill(word),
  );
}

/** A line is split before it is filled in, so that a folder with a space in its name stays one word. */
function wordsOfLine(line: string): string[] {
  const words = splitCommandLine(line.replaceAll(/\$\{[^}]*\}/g, (each) => each.replaceAll(' ', '\0')));
  return words.map((word) => word.replaceAll('\0', ' '));
}

/** Whether a server signs in through the browser. A sign-in would replace the user's own Authorization header. */
export function signsIn({ target, oauth, values }: Entry): boolean {
  return 'url' in target && oauth !== false && !Object.keys(values).some((name) => /^authorization$/i.test(name));
}

/** Returns the variables and inputs that an entry uses, since a secret may also be an argument or part of a value. */
function takenFromOutside(entry: Entry, { saved, host, inputs }: Surroundings): Environment {
  const { variables } = needsOfEntry(entry, saved);
  return { ...Object.fromEntries(Object.entries(host).filter(([name]) => variables.includes(name))), ...inputs };
}
