import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, relative, resolve, sep } from 'node:path';
import { paced } from '../../common/pacing';
import { namesIn, readIfThere } from '../files';
import { isRepository } from '../layout';
import { statOf, toBytes, toText } from '../paths';
import { alwaysIgnoredIn } from '../snapshots/listing';
import { fields, git, linesOf } from './git';
import { fetchingAsUser, promisorSettings, type Setting } from './partial-clone';

/** These settings shape the answers of status and diff. None runs a program, or holds an address or a secret. */
const COPIED_KEYS =
  /^(core\.(autocrlf|eol|filemode|ignorecase|symlinks|precomposeunicode|sparsecheckout(cone)?)|index\.sparse|extensions\.objectformat|user\.(name|email)|branch\..+\.(remote|merge)|remote\..+\.fetch)$/;
const FILTER_KEYS = /^filter\..+\.(clean|smudge|process)$/;
const DEFAULTS = `[core]
	repositoryFormatVersion = 1
	hooksPath = .git/hooks
	quotePath = false
	longPaths = true
[user]
	name = Muster
	email = muster@localhost
[commit]
	gpgSign = false
[tag]
	gpgSign = false
[gc]
	auto = 0
[maintenance]
	auto = false
`;

/** Enough of the user's repository to make a throwaway one that answers as theirs does. */
export interface RepositoryCopy {
  /** The files to write, by their paths within `.git`. */
  files: Map<string, Buffer>;
  /** The part of the configuration that runs the user's filter programs. */
  filters: Buffer;
  /** For a partial clone, the part of the configuration by which a run fetches the history that it lacks. */
  promisors: Buffer;
  /** For a partial clone, the variables with which Muster's own git does that, signed in as the user is. */
  fetching: Record<string, string> | undefined;
  /** Every ignore rule that is not in a `.gitignore`. */
  excludes: Buffer;
  /** The object folders that the copy borrows. A plain folder has none. */
  objects: string[];
  objectFormat: string;
  /** The commit that is checked out, if there is one. */
  head: string | undefined;
  indexTime: Date | undefined;
}

function configText(settings: readonly Setting[]): Buffer {
  const quote = (text: string): string => `"${text.replaceAll(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const lines = settings.map(([key, value]) => {
    const [first, last] = [key.indexOf('.'), key.lastIndexOf('.')];
    const subsection = first < last ? ` ${quote(key.slice(first + 1, last))}` : '';
    return `[${key.slice(0, first)}${subsection}]\n\t${key.slice(last + 1)} = ${quote(value)}\n`;
  });
  return Buffer.from(lines.join(''), 'latin1');
}

async function readSettings(root: string): Promise<Setting[]> {
  const env: Record<string, string> = isRepository(root) ? {} : { GIT_DIR: join(root, '.git') };
  return [...fields((await git(['config', '-z', '--list'], { cwd: root, env })).stdout)].map((field) => {
    const end = field.indexOf('\n');
    return end < 0 ? [field, 'true'] : [field.slice(0, end), field.slice(end + 1)];
  });
}

async function readHead(root: string): Promise<string> {
  const branch = await git(['symbolic-ref', '--quiet', 'HEAD'], { cwd: root, exitCodes: [0, 1] });
  return branch.exitCode === 0 ? `ref: ${branch.stdout}` : (await git(['rev-parse', 'HEAD'], { cwd: root })).stdout;
}

/** Returns an object folder, and the folders that it borrows from in turn. */
export async function objectFolders(objects: string, depth = 0): Promise<string[]> {
  const lines = (await readIfThere(join(objects, 'info', 'alternates')))?.toString().split('\n') ?? [];
  const others = depth < 5 ? lines.filter((line) => line && !line.startsWith('#')) : [];
  return [
    objects,
    ...(await Promise.all(others.map((line) => objectFolders(resolve(objects, line), depth + 1)))).flat(),
  ];
}

/** The environment in which git also reads the objects in these folders. */
export function borrowing(folders: readonly string[]): Record<string, string> {
  return { GIT_ALTERNATE_OBJECT_DIRECTORIES: folders.map((path) => JSON.stringify(path)).join(delimiter) };
}

/** Names the user's objects by a relative path, which also leads to them in a container that has no drive letters. */
export function withRelativeObjects(copy: RepositoryCopy, gitDir: string): RepositoryCopy {
  const [objects] = copy.objects;
  if (objects === undefined) return copy;
  const way = relative(join(gitDir, 'objects'), objects).replaceAll(sep, '/');
  return { ...copy, files: new Map(copy.files).set('objects/info/alternates', Buffer.from(`${way}\n`)) };
}

async function readState(root: string): Promise<Pick<RepositoryCopy, 'files' | 'objects' | 'indexTime'>> {
  if (!isRepository(root)) {
    return { files: new Map([['HEAD', Buffer.from('ref: refs/heads/main\n')]]), objects: [], indexTime: undefined };
  }
  const [folders, refs, head] = await Promise.all([
    git(['rev-parse', '--path-format=absolute', '--git-dir', '--git-common-dir'], { cwd: root }),
    git(['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/tags', 'refs/remotes'], {
      cwd: root,
    }),
    readHead(root),
  ]);
  const [own = '', common = ''] = linesOf(folders).map((line) => resolve(line));
  const written = {
    HEAD: head,
    'packed-refs': refs.stdout,
    'objects/info/alternates': toBytes(`${join(common, 'objects')}\n`),
  };
  const files = new Map<string, Buffer>(
    Object.entries(written).map(([name, text]) => [name, Buffer.from(text, 'latin1')]),
  );
  const indexTime = statOf(join(own, 'index'))?.mtime;
  const copied = [
    {
      dir: own,
      names: ['index', 'info/sparse-checkout', ...namesIn(own).filter((name) => name.startsWith('sharedindex.'))],
    },
    { dir: common, names: ['shallow', 'info/exclude', 'info/attributes'] },
  ];
  for (const { dir, names } of copied) {
    for (const name of names) {
      const content = await readIfThere(join(dir, name));
      if (content) files.set(name, content);
    }
  }
  return { files, objects: await objectFolders(join(common, 'objects')), indexTime };
}

function commitOf(files: RepositoryCopy['files']): string | undefined {
  const head = files.get('HEAD')?.toString('latin1').trim();
  if (!head?.startsWith('ref: ')) return head;
  const refs = files.get('packed-refs')?.toString('latin1').split('\n');
  return refs?.find((line) => line.endsWith(head.slice('ref:'.length)))?.split(' ')[0];
}

export async function readRepository(root: string): Promise<RepositoryCopy> {
  const [settings, state] = await Promise.all([readSettings(root), readState(root)]);
  const setting = (name: string): string | undefined => settings.findLast(([key]) => key === name)?.[1];
  // Git for Windows goes by HOME where that is set, and Node does not.
  const home = process.env.HOME || homedir();
  const fallback = join(process.env.XDG_CONFIG_HOME || join(home, '.config'), 'git', 'ignore');
  const named = toText(setting('core.excludesfile') ?? toBytes(fallback)).replace(/^~(?=\/)/, () => home);
  const rules = [await readIfThere(resolve(root, named)), state.files.get('info/exclude'), ...alwaysIgnoredIn(root)];
  const excludes = Buffer.from(rules.map((rule) => `${rule?.toString('latin1') ?? ''}\n`).join(''), 'latin1');
  const copied = configText(settings.filter(([key]) => COPIED_KEYS.test(key)));
  state.files.set('info/exclude', excludes).set('config', Buffer.concat([Buffer.from(DEFAULTS), copied]));
  const filters = configText(settings.filter(([key]) => FILTER_KEYS.test(key)));
  return {
    ...state,
    excludes,
    filters,
    promisors: configText(promisorSettings(settings)),
    fetching: fetchingAsUser(settings),
    head: commitOf(state.files),
    objectFormat: setting('extensions.objectformat') ?? 'sha1',
  };
}

/** With `filters` the repository is a run's, whose terminal may start the user's filters and fetch missing history. */
export async function writeRepository(
  gitDir: string,
  copy: RepositoryCopy,
  { filters }: { filters: boolean },
): Promise<void> {
  for (const name of ['objects/info', 'refs', 'info']) mkdirSync(join(gitDir, name), { recursive: true });
  for (const [name, given] of copy.files) {
    const content = name === 'config' && filters ? Buffer.concat([given, copy.filters, copy.promisors]) : given;
    await paced(() => writeFileSync(join(gitDir, name), content));
  }
  // Git trusts an entry only if it is older than the index, so a newer copy would hide a recent edit.
  if (copy.indexTime && copy.files.has('index')) utimesSync(join(gitDir, 'index'), copy.indexTime, copy.indexTime);
}
