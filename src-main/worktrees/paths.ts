import { hash } from 'node:crypto';
import { type BigIntStats, lstatSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { codeOf } from '../../src-shared/problem';
import { isGitFolder } from '../common/path-names';
import { realPath } from '../common/real-path';
import { within } from '../common/within';

/** A path as git has it: from the top of the tree, one character for each byte, so that names that are not UTF-8 survive. */
export type GitPath = string;

/** Where a folder lies in its repository. `prefix` leads from `root` to `dir`, with forward slashes. */
export interface Layout {
  readonly root: string;
  readonly dir: string;
  readonly prefix: string;
}

/** Git composes names as HFS+ does, which leaves these ranges of signs and ideographs alone. */
const COMPOSED_BY_GIT = /[^\u2000-\u2fff\uf900-\ufaff\u{2f800}-\u{2faff}]+/gu;

export function toBytes(text: string): GitPath {
  return Buffer.from(text).toString('latin1');
}

export function toText(path: GitPath): string {
  return Buffer.from(path, 'latin1').toString();
}

export function onDisk(root: string, path: GitPath): Buffer {
  return Buffer.from(`${toBytes(root)}/${path}`, 'latin1');
}

/** Returns a path as callers name it, which is relative to the folder that runs work in. */
export function shown({ prefix }: Pick<Layout, 'prefix'>, path: GitPath): string {
  return prefix ? posix.relative(`/${prefix}`, `/${toText(path)}`) : toText(path);
}

/** Returns the files that a caller's paths name. A write through a link changes its target, so the target counts too. */
export function located({ root, dir }: Layout, paths: readonly string[]): GitPath[] {
  const ways = paths.flatMap((path) =>
    [resolve(dir, path), realPath(resolve(dir, path))].map((at) => within(root, at)),
  );
  const inside = ways.flatMap((way) => (way && !way.split('/').some(isGitFolder) ? toBytes(way) : []));
  return [...new Set(inside.map((path) => composed(root, path)))];
}

/**
 * A Mac's disk answers to a name whether its accents are part of their letters or follow them, and git lists the first
 * form. So that a file has one name in every tree, this returns that form if it leads to the same file.
 */
export function composed(root: string, path: GitPath): GitPath {
  if (!/[\u0080-\u00ff]/.test(path)) return path;
  const text = toText(path);
  const normal = text.replaceAll(COMPOSED_BY_GIT, (part) => part.normalize());
  if (normal === text) return path;
  const [given, other] = [path, toBytes(normal)].map((each) => statOf(onDisk(root, each)));
  return given && other && given.ino === other.ino ? toBytes(normal) : path;
}

/** The folders above a path, outermost first. */
export function parentsOf(path: GitPath): GitPath[] {
  const parents = [];
  for (let end = path.indexOf('/'); end > 0; end = path.indexOf('/', end + 1)) parents.push(path.slice(0, end));
  return parents;
}

/** Whether the path, or a folder above it, is in the set. */
export function isUnder(path: GitPath, tops: ReadonlySet<GitPath>): boolean {
  return tops.size > 0 && (tops.has(path) || parentsOf(path).some((parent) => tops.has(parent)));
}

export function statOf(path: Buffer | string): BigIntStats | undefined {
  try {
    return lstatSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (['ENOTDIR', 'EACCES', 'EPERM', 'ELOOP', 'ENAMETOOLONG'].includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

/** Returns an `lstat` for paths under `root` that never passes through a link. It remembers folders, so use it once. */
export function prober(root: string): (path: GitPath) => BigIntStats | undefined {
  const folders = new Map<GitPath, boolean>();
  const probe = (path: GitPath): BigIntStats | undefined => {
    const parent = path.slice(0, Math.max(0, path.lastIndexOf('/')));
    if (parent && !folders.has(parent)) folders.set(parent, probe(parent)?.isDirectory() ?? false);
    return !parent || folders.get(parent) ? statOf(onDisk(root, path)) : undefined;
  };
  return probe;
}

/** Whether git can store what is at a path, which must be a file or a link. */
export function isContent(stats: BigIntStats | undefined): stats is BigIntStats {
  return stats !== undefined && (stats.isFile() || stats.isSymbolicLink());
}

/**
 * Changes whenever the file is written, replaced or given other permissions. Unlike `common/stamp.ts` it leaves out the
 * time of the last change of status, which a landing alters when it replaces another hard link to the same file.
 */
export function stampOf(stats: BigIntStats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.mode}` : '';
}

/** A short name for a folder that is safe in any file name. */
export function keyOf(dir: string): string {
  return hash('sha256', dir).slice(0, 16);
}

/** The gitignore pattern that matches exactly this path. */
export function exactPattern(path: string): string {
  return `/${path.replaceAll(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}`;
}
