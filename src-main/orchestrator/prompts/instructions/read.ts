import { existsSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { codeOf, messageOf, ProblemError } from '../../../../src-shared/problem';
import { readSmallText } from '../../../agents/files';
import { isSecretFile } from '../../../common/secret-files';
import { contains, within } from '../../../common/within';
import { credentialPaths } from '../../../terminals/sandboxes/hidden-paths';
import { importsIn, withoutComments } from './markdown';
import { ALWAYS, readRule, type RuleFormat, type When } from './rule-header';

const MAX_DEPTH = 5;
const MAX_IMPORTS = 50;
const MAX_FAULTS = 10;
/** If a word after an `@` names no file and does not match this, it is taken for a person, package or annotation. */
const MEANT_AS_IMPORT = /^(\.{1,2}|~)\/|\.(md|mdc|mdx|markdown|txt|rst)$/i;
const OUTSIDE = 'It leads outside the project. Only your personal instructions can do that.';

/** Says whose files are read, and how far their links and imports may reach. */
export interface Origin {
  /** The folder that a project's files must stay inside. It is null for the user's own files. */
  bound: string | null;
  musterHome: string;
  userHome: string;
  nameOf(path: string): string;
}

export interface Part {
  name: string;
  text: string;
}

export interface InstructionFile extends Part {
  path: string;
  when: When;
  imports: Part[];
  faults: string[];
}

/** Returns null when there is no such file. A file that cannot be used is returned with its fault. */
export function readInstructions(path: string, origin: Origin, format?: RuleFormat): InstructionFile | null {
  const file: InstructionFile = { path, name: origin.nameOf(path), text: '', when: ALWAYS, imports: [], faults: [] };
  try {
    if (!lstatSync(path, { throwIfNoEntry: false })) return null;
    const real = realpathSync.native(path);
    // A rule about secrets may well be called secrets.md, so only the target of a link is checked for being a secret.
    const isLink = real !== join(realpathSync.native(dirname(path)), basename(path));
    const text = readText(real, origin, isLink);
    const { when, body } = format ? readRule(text, format) : { when: ALWAYS, body: text };
    const isClaudes = format === 'claude' || basename(path).startsWith('CLAUDE');
    file.text = (isClaudes ? withoutComments(body) : body).trim();
    file.when = file.text ? when : { kind: 'never', reason: 'It is empty' };
    if (format !== 'copilot') addImports(file, real, origin);
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR') return null;
    file.when = { kind: 'never', reason: 'It cannot be used' };
    file.faults.push(codeOf(error) === 'ENOENT' ? 'It is a link to a file that does not exist.' : causeOf(error));
  }
  return file;
}

/** Reads imports level by level, so a file counts at its least depth. Each is read once, so a cycle is harmless. */
function addImports(file: InstructionFile, real: string, origin: Origin): void {
  const seen = new Set([real]);
  const queue = [{ name: file.name, text: file.text, folders: [dirname(file.path), dirname(real)], depth: 0 }];
  for (const importer of queue) {
    for (const written of importsIn(importer.text)) {
      try {
        const path = locate(written, importer.folders, origin);
        if (path === null || seen.has(path)) continue;
        seen.add(path);
        if (importer.depth === MAX_DEPTH) throw new ProblemError(`Imports go at most ${MAX_DEPTH} deep.`);
        if (file.imports.length === MAX_IMPORTS) throw new ProblemError(`A file has at most ${MAX_IMPORTS} imports.`);
        const part = { name: origin.nameOf(path), text: readText(path, origin, true).trim() };
        file.imports.push(part);
        // In code or data, an @ has another meaning.
        if (/\.(md|mdc|markdown|txt)$|^[^.]+$/i.test(basename(path))) {
          queue.push({ ...part, folders: [dirname(path)], depth: importer.depth + 1 });
        }
      } catch (error) {
        const where = importer.depth > 0 ? ` in ${importer.name}` : '';
        if (file.faults.push(`@${written}${where} was not imported. ${causeOf(error)}`) === MAX_FAULTS) return;
      }
    }
  }
}

/** Returns an import's real path, or null if the word is not one. Cursor's rules name files from the project's top. */
function locate(written: string, folders: readonly string[], { bound, userHome }: Origin): string | null {
  const paths = written.startsWith('~/')
    ? [join(userHome, written.slice(2))]
    : [...folders, ...(bound ? [bound] : [])].map((folder) => resolve(folder, written));
  // On Windows, even a look at a path such as //host/share would contact that host.
  const allowed = paths.filter((path) => bound === null || contains(bound, path));
  const found = allowed.find((path) => existsSync(path));
  if (found) return statSync(found).isDirectory() ? null : realpathSync.native(found);
  if (!MEANT_AS_IMPORT.test(written)) return null;
  throw new ProblemError(allowed.includes(paths[0] ?? '') ? 'There is no such file.' : OUTSIDE);
}

function readText(real: string, origin: Origin, mayBeSecret: boolean): string {
  if (origin.bound !== null && !contains(origin.bound, real)) throw new ProblemError(OUTSIDE);
  const text = readSmallText(real);
  if (mayBeSecret && isSecret(real, text, origin))
    throw new ProblemError('It looks like a secret, so it is not sent to a model.');
  if (text.includes('\0')) throw new ProblemError('It is not a text file.');
  return text;
}

function isSecret(real: string, text: string, { bound, musterHome }: Origin): boolean {
  if (isSecretFile(within(bound ?? parse(real).root, real) ?? '', text)) return true;
  if (/\.(md|mdc|mdx|markdown|rst)$/i.test(real)) return false;
  // A scratch project lies inside Muster's own folder, which is otherwise hidden.
  const hides = (path: string): boolean => contains(path, real) && !(bound !== null && contains(path, bound));
  return credentialPaths(musterHome).some(hides);
}

function causeOf(error: unknown): string {
  return error instanceof ProblemError ? error.message : `It cannot be read (${messageOf(error)}).`;
}
