import { join } from 'node:path';
import { isRepository } from '../layout';
import { parentsOf, stampOf, statOf, toText, type GitPath } from '../paths';
import { parseVersions, type Version } from './differences';
import { fields, git, type GitOptions, joinFields } from './git';
import { gitDirOf, mayBeSparse } from './git-dir';
import { remembered } from './remembered';

type Versions = ReadonlyMap<GitPath, Version>;

/** The runs of a batch ask the same questions of the user's repository, and share one process for each. */
const knownVersions = remembered<Versions>(8);
const knownSparse = remembered<ReadonlySet<GitPath>>(2);

function listed(dir: string, args: readonly string[], stamp: string): Promise<Versions> {
  const key = JSON.stringify([dir, args, stamp]);
  return knownVersions(key, async () => parseVersions((await git(args, { cwd: dir })).stdout));
}

function indexStamp(dir: string): string {
  return stampOf(statOf(join(gitDirOf(dir), 'index')));
}

/** Lists the files of a commit of the user's. If none is given or it is gone, their HEAD is listed, if they have one. */
export async function committedFiles(dir: string, commit: string | undefined): Promise<Versions> {
  const filesOf = (name: string, stamp: string): Promise<Versions> => listed(dir, ['ls-tree', '-r', '-z', name], stamp);
  const ofHead = async (): Promise<Versions> => {
    const { exitCode } = await git(['rev-parse', '--quiet', '--verify', 'HEAD'], { cwd: dir, exitCodes: [0, 1, 128] });
    return exitCode === 0 ? filesOf('HEAD', indexStamp(dir)) : new Map();
  };
  return commit ? filesOf(commit, '').catch(ofHead) : filesOf('HEAD', indexStamp(dir)).catch(ofHead);
}

export function stagedFiles(dir: string): Promise<Versions> {
  return listed(dir, ['ls-files', '-z', '--stage'], indexStamp(dir));
}

/** Returns the files that a sparse checkout leaves out. The folder lacks them, but the user has not deleted them. */
export async function sparseFiles(dir: string): Promise<ReadonlySet<GitPath>> {
  if (!mayBeSparse(dir)) return new Set();
  return knownSparse(JSON.stringify([dir, indexStamp(dir)]), async () => {
    const { stdout } = await git(['ls-files', '-z', '-t'], { cwd: dir });
    return new Set(fields(stdout).flatMap((field) => (field.startsWith('S ') ? [field.slice(2)] : [])));
  });
}

/** Returns the files that git stores in another form than the folder has them. Line ends do not count. */
export async function convertedFiles(dir: string, paths: readonly GitPath[]): Promise<Set<GitPath>> {
  const { stdout } = await git(['check-attr', '-z', '--stdin', 'filter', 'ident', 'working-tree-encoding'], {
    cwd: dir,
    input: joinFields(paths),
  });
  const triples = [...fields(stdout)];
  return new Set(triples.filter((_, at) => at % 3 === 0 && !/^un(specified|set)$/.test(triples[at + 2] ?? '')));
}

/** Returns a function that gives the submodule or nested repository that a path lies in, with a closing slash, or ''. */
export function repositoryFinder(root: string): (path: GitPath) => GitPath {
  const known = new Map<GitPath, boolean>();
  const isTop = (folder: GitPath): boolean => {
    if (!known.has(folder)) known.set(folder, isRepository(join(root, toText(folder))));
    return known.get(folder) ?? false;
  };
  return (path) => {
    const top = parentsOf(path.replace(/\/$/, '')).findLast(isTop);
    return top ? `${top}/` : '';
  };
}

/** Reads files from the user's repository by their ids, with one character for each byte. */
export async function readFromGit(
  dir: string,
  ids: readonly string[],
  options?: Pick<GitOptions, 'env' | 'mayFetch'>,
): Promise<Map<string, string>> {
  if (ids.length === 0) return new Map();
  const { stdout } = await git(['cat-file', '--batch'], {
    ...options,
    cwd: dir,
    input: ids.map((id) => `${id}\n`).join(''),
  });
  const contents = new Map<string, string>();
  for (let at = 0; at < stdout.length;) {
    const start = stdout.indexOf('\n', at) + 1;
    const [id = '', , size] = stdout.slice(at, start).split(' ');
    if (size === undefined) throw new Error(`git cannot read the file ${id} in ${dir}.`);
    contents.set(id, stdout.slice(start, start + Number(size)));
    at = start + Number(size) + 1;
  }
  return contents;
}
