import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import { removeFileSync, renamePathSync } from '../../common/held-files';
import { writeWhole } from '../../common/write-whole';
import { namesIn, randomName, removeAll } from '../files';
import { git, NO_USER_CONFIG } from '../git/git';
import type { Home } from '../home';
import { statOf } from '../paths';
import {
  besidePack,
  hasSoundChecksum,
  isLooseDamaged,
  looseFiles,
  packFolder,
  WRITE_BACK_MS,
  type ObjectFile,
} from './object-files';

/** These outrank the project's own attributes, so that what goes in and comes out is the bytes on disk. */
const ATTRIBUTES =
  '* -text -filter -ident -working-tree-encoding -export-ignore -export-subst !diff !merge !conflict-marker-size\n';
const CONFIG = `[core]
	compression = 1
	ignoreCase = false
	quotePath = false
[checkout]
	workers = 0
[gc]
	auto = 0
[index]
	version = 2
[merge]
	directoryRenames = false
`;
const AT_ONCE = 16;
/** How many tries to copy a part of a damaged pack may fail before the rest of it is given up. */
const MOST_FAILURES = 200;

function textOf(path: string): string {
  return existsSync(path) ? readFileSync(path, 'latin1') : '';
}

/** Makes a store, or makes again whichever of git's own files in it is not as it should be. */
export async function prepareStore(dir: string): Promise<void> {
  for (const name of ['info', 'users', 'private', 'refs', 'objects/pack'])
    mkdirSync(join(dir, name), { recursive: true });
  // A store needs no lasting refs, and git stops at one that it cannot read.
  for (const name of ['packed-refs', 'refs/heads', 'refs/kept']) await removeAll(join(dir, name));
  const config = textOf(join(dir, 'config'));
  const isConfigSound = /^\[core\]\n(\t\w+ = \w+\n)+$/.test(config.replace(CONFIG, '')) && config.endsWith(CONFIG);
  if (!isConfigSound || !/^ref: refs\/heads\/\w+\n$/.test(textOf(join(dir, 'HEAD')))) {
    for (const name of ['config', 'config.lock', 'HEAD', 'HEAD.lock']) removeFileSync(join(dir, name));
    await git(['init', '--quiet', '--bare', '--template=', '--object-format=sha1'], {
      cwd: dir,
      env: { ...NO_USER_CONFIG, GIT_DIR: dir, GIT_DEFAULT_REF_FORMAT: 'files' },
    });
    writeFileSync(join(dir, 'config'), CONFIG, { flag: 'a' });
  }
  const attributes = join(dir, 'info', 'attributes');
  if (textOf(attributes) !== ATTRIBUTES) writeWhole(attributes, ATTRIBUTES, { fsync: false });
}

/** What git found out about the home's disk as it made the store. */
export interface Disk {
  keepsModes: boolean;
  ignoresCase: boolean;
}

export function diskOf(dir: string): Disk {
  const config = textOf(join(dir, 'config'));
  return { keepsModes: !config.includes('filemode = false'), ignoresCase: config.includes('ignorecase = true') };
}

/** Forgets the dead processes that had the store open, and says whether the machine went down with one of them. */
export function wasCutOff(home: Home, dir: string): boolean {
  const bootedAt = Date.now() - uptime() * 1000;
  const dead = namesIn(join(dir, 'users'))
    .filter((id) => id !== home.enter() && !home.isOtherLiveProcess(id))
    .map((id) => join(dir, 'users', id));
  const isFromBeforeBoot = dead.some((file) => Number(statOf(file)?.mtimeMs) < bootedAt);
  for (const file of dead) removeFileSync(file);
  return isFromBeforeBoot;
}

/** This file marks that objects may have been lost. It is removed once the project's files have been stored again. */
export function lossNote(dir: string): string {
  return join(dir, 'lost');
}

/** Takes what can still be read out of a damaged pack, and keeps the pack where git does not look. */
async function salvage(dir: string, pack: string): Promise<void> {
  const aside = join(dir, 'damaged', randomName());
  const [packs, env] = [join(aside, 'pack'), { ...NO_USER_CONFIG, GIT_DIR: dir }];
  mkdirSync(packs, { recursive: true });
  const moved = join(packs, basename(pack));
  const hasIndex = await hasSoundChecksum(besidePack(pack, 'idx'));
  if (hasIndex) renamePathSync(besidePack(pack, 'idx'), besidePack(moved, 'idx'));
  for (const extension of ['idx', 'rev'] as const) removeFileSync(besidePack(pack, extension));
  renamePathSync(pack, moved);
  if (await hasSoundChecksum(moved)) {
    await git(['index-pack', moved], { cwd: dir, env });
    renamePathSync(moved, pack);
    renamePathSync(besidePack(moved, 'idx'), besidePack(pack, 'idx'));
    return removeAll(aside);
  }
  if (!hasIndex) return;
  // Through the index, objects beyond the damage can be read too. Each half that fails is halved again.
  const reading = { cwd: dir, env: { ...env, GIT_OBJECT_DIRECTORY: aside }, exitCodes: [0, 1, 128] };
  let failuresLeft = MOST_FAILURES;
  const copy = async (ids: readonly string[]): Promise<void> => {
    const args = ['pack-objects', '-q', '--window=0', '--no-reuse-object', join(packFolder(dir), 'pack')];
    if (ids.length === 0 || (await git(args, { ...reading, input: `${ids.join('\n')}\n` })).exitCode === 0) return;
    if (ids.length === 1 || --failuresLeft < 0) return;
    await copy(ids.slice(0, ids.length / 2));
    await copy(ids.slice(ids.length / 2));
  };
  const listed = await git(['show-index'], { cwd: dir, env, input: textOf(besidePack(moved, 'idx')) });
  const entries = [...listed.stdout.matchAll(/^(\d+) (\w+)/gm)].sort((a, b) => Number(a[1]) - Number(b[1]));
  await copy(entries.map(([, , id = '']) => id));
}

/**
 * Takes damaged objects out of git's way, since git never writes an object that seems to be there. Unless
 * it is told to read `everything`, it passes over the files that it has found sound before.
 */
export async function removeDamagedObjects(dir: string, everything: boolean): Promise<void> {
  const note = join(dir, 'checked');
  const startedAt = Date.now();
  const soundUntil = everything ? 0 : Number(textOf(note)) || 0;
  const loose = (await looseFiles(dir)).filter(({ changedAt }) => changedAt >= soundUntil);
  const check = async (file: ObjectFile): Promise<void> => {
    if (!(await isLooseDamaged(file))) return;
    writeFileSync(lossNote(dir), '');
    removeFileSync(file.path);
  };
  await pLimit(AT_ONCE).map(loose, check);

  for (const name of namesIn(packFolder(dir)).filter((each) => /^pack-.*\.pack$/.test(each))) {
    const pack = join(packFolder(dir), name);
    const [stats, indexStats] = [statOf(pack), statOf(besidePack(pack, 'idx'))];
    // Git names a pack before its index, so a new one that has none may be another process's.
    if (!stats || (!indexStats && !everything && stats.ctimeMs > startedAt - WRITE_BACK_MS)) continue;
    // Git syncs each pack that it writes, so reading a large one whole can wait until something has failed.
    const isPackSound = (stats.size > 1024 && !everything) || (await hasSoundChecksum(pack));
    const isIndexSound = Number(indexStats?.ctimeMs) < soundUntil || (await hasSoundChecksum(besidePack(pack, 'idx')));
    if ((isPackSound && isIndexSound) || !existsSync(pack)) continue;
    writeFileSync(lossNote(dir), '');
    await salvage(dir, pack);
  }
  // What was written just now has been read from memory, and may yet fail to reach the disk.
  writeFileSync(note, String(startedAt - WRITE_BACK_MS));
}
