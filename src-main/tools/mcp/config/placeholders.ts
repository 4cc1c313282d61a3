import { homedir } from 'node:os';
import { basename, resolve, sep } from 'node:path';
import { codeOf, messageOf, ProblemError } from '../../../../src-shared/problem';
import { readSmallText } from '../../../agents/files';
import { THIS_PLATFORM } from '../../../common/platform';
import { type Environment, foldName } from '../../../terminals/environment';

const BRACED = /\$\{\{[^{}]*\}\}|\$\{(?:\$\{[^{}]*\}|[^{}])*\}|\{(?:env|file):[^{}]+\}/;
/** `$NAME` and `%NAME%` count only at the start and in capitals, since passwords and scripts are full of such signs. */
const BARE = /(?<=^|^Bearer )(?:\$[A-Z_][A-Z\d_]*|%[A-Z_][A-Z\d_]*%)(?=$|[\\/])/;
const ANY = new RegExp(`${BRACED.source}|${BARE.source}`, 'g');
const ONLY_BRACED = new RegExp(BRACED, 'g');
const VARIABLE = /^(?:\$\{(?:env:|localEnv:)?|\{env:|\$|%)([a-z_]\w*)(?::-(.*))?[}%]?$/is;
/** Behind `env:` a name can hold more than a shell allows, as in `api-key` or `ProgramFiles(x86)`. */
const ODD_VARIABLE = /^\$?\{env:([\w.()-]+)\}$/;
const INPUT = /^\$\{(?:input:|user_config\.|\{\s*(?:secrets|inputs)\.)([\w.-]+)\s*\}+$/;
const FOLDER = /^\$\{(?:workspaceFolder|workspaceRoot|cwd|CLAUDE_PROJECT_DIR)(?::[^}]*)?\}$/;

type Placeholder =
  | { kind: 'variable'; name: string; fallback: string | undefined }
  | { kind: 'input' | 'file'; name: string }
  | { kind: 'folder' | 'folder-name' | 'foreign' }
  | { kind: 'text'; value: string };

export interface Sources {
  /** The environment, without the providers' keys. */
  host: Environment;
  /** What the user entered for each `${input:NAME}`. */
  inputs: Record<string, string>;
  /** The project's folder, or the user's home folder for an entry that serves all projects. */
  folder: string;
  /**
   * The entry's own variables, which are given when its command line is filled in. One of these, or a bare `$NAME`,
   * stays as written there if it is not set, for a shell or a program such as mcp-remote to fill in.
   */
  own?: Environment;
}

/** What the placeholders in some texts need from outside. */
export interface Needs {
  variables: string[];
  files: string[];
  inputs: string[];
  folder: boolean;
}

function read(written: string): Placeholder {
  if (FOLDER.test(written)) return { kind: 'folder' };
  if (written === '${workspaceFolderBasename}') return { kind: 'folder-name' };
  if (written === '${userHome}') return { kind: 'text', value: homedir() };
  if (written === '${/}' || written === '${pathSeparator}') return { kind: 'text', value: sep };
  if (written.startsWith('{file:')) return { kind: 'file', name: written.slice('{file:'.length, -1) };
  const [, input] = INPUT.exec(written) ?? [];
  if (input) return { kind: 'input', name: input };
  // The closing brace is removed first, because it would otherwise become part of a default value.
  const [, name, fallback] = VARIABLE.exec(written.replace(/\}$/, '')) ?? ODD_VARIABLE.exec(written) ?? [];
  if (name) return { kind: 'variable', name, fallback };
  return /^\$\{(command|config):/.test(written) ? { kind: 'foreign' } : { kind: 'text', value: written };
}

function placeholdersIn(text: string): Placeholder[] {
  return (text.match(ANY) ?? [])
    .map(read)
    .flatMap((found) => [found, ...(found.kind === 'variable' ? placeholdersIn(found.fallback ?? '') : [])]);
}

export function needsOf(texts: readonly string[]): Needs {
  const found = texts.flatMap(placeholdersIn);
  const names = (kind: Placeholder['kind']): string[] => [
    ...new Set(found.flatMap((each) => (each.kind === kind && 'name' in each ? [each.name] : []))),
  ];
  return {
    variables: names('variable'),
    files: names('file'),
    inputs: names('input'),
    folder: found.some(({ kind }) => kind === 'folder' || kind === 'folder-name'),
  };
}

/** Whether a value only names something else, so that there is nothing in it to protect. */
export function isReference(value: string): boolean {
  const [found, ...more] = placeholdersIn(value);
  if (!found || more.length > 0 || !/^(Bearer )?$/.test(value.replace(ANY, ''))) return false;
  return found.kind !== 'text' && !(found.kind === 'variable' && found.fallback);
}

/** A password can look like `$NAME`, so such a value counts as a variable only if that variable exists. */
export function onlyLooksLikeVariable(value: string, host: Environment): boolean {
  return BARE.test(value) && needsOf([value]).variables.every((name) => variableIn(host, name) === undefined);
}

/** Fills in the placeholders of every product, and a leading `~/`. A filled-in value is never searched for more. */
export function filled(text: string, sources: Sources, { isSecret = false } = {}): string {
  const tilde = /^~(?=[\\/]|$)/.test(text);
  const rest = text.slice(tilde ? 1 : 0);
  return (tilde ? homedir() : '') + rest.replaceAll(isSecret ? ONLY_BRACED : ANY, (each) => valueOf(each, sources));
}

function valueOf(written: string, sources: Sources): string {
  const found = read(written);
  switch (found.kind) {
    case 'text':
      return found.value;
    case 'folder':
      return sources.folder;
    case 'folder-name':
      return basename(sources.folder);
    case 'file':
      return textOfFile(found.name, sources).trim();
    case 'input':
      return sources.inputs[found.name] ?? '';
    case 'foreign':
      throw new ProblemError(`Only VS Code can fill in ${written}. Put the value itself in its place.`);
    case 'variable': {
      const value = variableIn(sources.host, found.name);
      if (value !== undefined) return value;
      if (found.fallback !== undefined) return filled(found.fallback, sources);
      if (sources.own && (Object.hasOwn(sources.own, found.name) || BARE.test(written))) return written;
      throw new ProblemError(
        `${written} is not set, or is a provider's key, which no server inherits. Set it, or enter the value itself.`,
      );
    }
  }
}

/** Windows takes a variable's name in any case. */
function variableIn(host: Environment, name: string): string | undefined {
  const fold = (text: string): string => foldName(text, THIS_PLATFORM);
  return Object.entries(host).find(([each]) => fold(each) === fold(name))?.[1];
}

export function textOfFile(written: string, sources: Sources): string {
  const path = resolve(sources.folder, filled(written, sources));
  try {
    return readSmallText(path);
  } catch (error) {
    const cause = codeOf(error) === 'ENOENT' ? 'It does not exist.' : messageOf(error);
    throw new ProblemError(`It needs ${path}, which cannot be read. ${cause}`);
  }
}
