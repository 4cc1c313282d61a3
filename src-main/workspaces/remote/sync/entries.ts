import { isGitFolder, whyUnfit } from '../../../common/path-names';
import type { Platform } from '../../../common/platform';
import { type GitPath, toText } from '../../../worktrees/paths';

/*
 * This file reads what another machine says of its files. That machine, or any command that has run on it, may lie.
 */

export interface Entry {
  path: GitPath;
  kind: 'file' | 'link' | 'folder' | 'other';
  size: number;
}

/** A file or link as it came. A link's bytes are its target. */
export interface Arrival {
  path: GitPath;
  kind: 'file' | 'executable' | 'link';
  bytes: Buffer;
}

const KINDS: Record<string, Entry['kind']> = { '-': 'file', l: 'link', d: 'folder' };
/** The library's types lack this option, which its manual has. */
const BYTE_NAMES: object = { filenameEncoding: 'latin1' };
/** In the worker's lists this character stands for a line end in a name. */
export const LINE_END = '\u0001';

/** Returns a path as the mirror knows it. Throws for one that could lead out of the mirror, or into its repository. */
function checked(printed: string): GitPath {
  const path = printed.slice('./'.length);
  const isPlain = (name: string): boolean => !['', '.', '..', '.git'].includes(name) && !name.includes('\0');
  if (printed.startsWith('./') && path.split('/').every(isPlain)) return path;
  throw new Error(`It named a path that is not in the workspace: ${JSON.stringify(toText(printed).slice(0, 200))}.`);
}

function linesIn(bytes: Buffer | undefined): string[] {
  return (bytes?.toString('latin1').split('\n') ?? []).filter(Boolean).map((line) => line.replaceAll(LINE_END, '\n'));
}

export function readPaths(bytes: Buffer | undefined): GitPath[] {
  return linesIn(bytes).map(checked);
}

export function readEntries(bytes: Buffer | undefined): Entry[] {
  return linesIn(bytes).map((line) => {
    const [, type = '', size, path = line] = /^(\S)\S+ (\d{1,15}) .*? (\.\/.*)\/\/$/s.exec(line) ?? [];
    return { path: checked(path), kind: KINDS[type] ?? 'other', size: Number(size ?? Infinity) };
  });
}

/** Says why this computer cannot take a file of this name, or returns null. */
export function whyNameUnfit(path: GitPath, platform: Platform): string | null {
  if (toText(path).split('/').some(isGitFolder)) return 'has a name that git keeps for itself';
  const fault = whyUnfit(toText(path), platform);
  return fault && `cannot be had on this computer, because ${fault}`;
}

/** A `..` that follows a name could climb out of wherever that name leads, so it may only come first. */
export function leadsOut({ path, bytes }: Arrival): boolean {
  const target = bytes.toString('latin1');
  const names = target.split(/[/\\]/).filter((name) => name !== '.' && name !== '');
  const ups = names.filter((name) => name === '..').length;
  const isClimbingLate = names.lastIndexOf('..') >= ups;
  const isTooHigh = ups >= path.split('/').length;
  return /^([/\\]|[a-z]:|$)/i.test(target) || isClimbingLate || isTooHigh || names.some(isGitFolder);
}

/** Yields the files and links of a tar archive. Nothing is written by the names in it: the caller only looks them up. */
export async function* readArchive(archive: Buffer): AsyncGenerator<Arrival> {
  // Most starts of the app never use another machine, so they do not load the library.
  const { extract } = await import('tar-stream');
  const reader = extract(BYTE_NAMES);
  const earlier = new Map<GitPath, Arrival>();
  reader.end(archive);
  for await (const entry of reader) {
    const { name, type, mode, linkname, pax } = entry.header;
    // The library reads the names in an extended header as UTF-8.
    const bytesOf = (text: string, key: string): Buffer =>
      Buffer.from(text, pax && Object.hasOwn(pax, key) ? 'utf8' : 'latin1');
    const path = bytesOf(name, 'path').toString('latin1').replace(/^\.\//, '');
    const target = bytesOf(linkname ?? '', 'linkpath');
    const chunks: Uint8Array[] = [];
    for await (const chunk of entry) chunks.push(chunk as Uint8Array);
    const twin = type === 'link' ? earlier.get(target.toString('latin1').replace(/^\.\//, '')) : undefined;
    const arrival: Arrival | undefined =
      type === 'file'
        ? { path, kind: mode & 0o100 ? 'executable' : 'file', bytes: Buffer.concat(chunks) }
        : type === 'symlink'
          ? { path, kind: 'link', bytes: target }
          : twin && { ...twin, path };
    if (!arrival) continue;
    earlier.set(path, arrival);
    yield arrival;
  }
}
