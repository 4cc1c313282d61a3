import { basename } from 'node:path';
import { BUILT_IN_COMMANDS, type SkillEntry, type SkillListing } from '../../src-shared/skills';
import { cachedParser } from '../agents/file-cache';
import { holdsHome } from '../agents/finding/project-folders';
import { unreadable } from '../agents/finding/walk';
import { nameKey } from '../agents/names';
import { paced } from '../common/pacing';
import { contains } from '../common/within';
import { findFiles, type Found, type Homes, type Readable } from './find';
import { type Definition, parseDefinition } from './parse';

/** A skill or a command that loads. */
export interface Skill extends SkillEntry, Pick<Definition, 'argumentNames' | 'fork' | 'body'> {
  dir: string;
  pluginDir: string | undefined;
  /** The skill's folder name or the command's file name, which also finds it if nothing else has that name. */
  alias: string;
}

export type Broken = SkillListing['errors'][number];

export interface Library {
  /** The files are in order of precedence. A file that has lost its name to another of its kind is left out. */
  files: (Skill | Broken)[];
  /** The real paths of the folders that hold the skills' files. */
  folders: string[];
}

const definitionOf = cachedParser((bytes, { kind }: Found & Readable) => parseDefinition(bytes, kind));

export function loads(file: Skill | Broken): file is Skill {
  return 'body' in file;
}

/** Parses a few files at a time. For 580 skills, this cuts a first read's block from 200 ms or more to 45 ms. */
export async function preloadLibrary(homes: Homes, project: string | null): Promise<void> {
  for (const found of findFiles(homes, project)) await paced(() => load(found));
}

/** Reads the skills and commands that are on the disk now. It parses only the files that have changed. */
export function readLibrary(homes: Homes, project: string | null): Library {
  const files: Library['files'] = [];
  const folders = new Set<string>();
  const winners = new Map<string, Skill>();
  for (const found of findFiles(homes, project)) {
    const file = load(found);
    if (loads(file)) {
      const key = `${file.kind} ${nameKey(file.name)}`;
      const winner = winners.get(key);
      winner?.warnings.push(`It takes the place of ${file.path}, which has the same name.`);
      if (winner) continue;
      winners.set(key, file);
      const folder = 'dir' in found ? folderToOpen(found) : null;
      // A link to the repository's root would open the whole repository to agents that work in a sub-folder.
      if (folder && (file.inHome || !project || !contains(folder, project))) folders.add(folder);
    }
    files.push(file);
  }
  qualifyTakenNames(files);
  return { files, folders: [...folders].filter((folder) => !holdsHome(folder)) };
}

/** Returns the folder that agents may read. Skills may share files, and a plugin's commands use its scripts. */
function folderToOpen({ kind, collectionDir, dir, plugin }: Found & Readable): string | null {
  if (plugin && contains(plugin.dir, dir)) return plugin.dir;
  if (kind === 'command') return null;
  // The skills' folder can itself be a link to one that holds much else, such as all of the user's dotfiles.
  return contains(collectionDir, dir) && /skill/i.test(basename(collectionDir)) ? collectionDir : dir;
}

function load(found: Found): Skill | Broken {
  const { kind, path, source, inHome } = found;
  const prefix = found.plugin ? `${found.plugin.name}:` : '';
  const file = { kind, path, source, inHome, name: typeable(prefix + found.name) };
  if ('fault' in found) return { ...file, message: found.fault };
  try {
    const { forUser, warnings, ...definition } = definitionOf(found);
    const name = definition.name ? typeable(prefix + definition.name) : file.name;
    const alias = file.name.replace(/.*:/, '');
    return {
      ...file,
      ...definition,
      name,
      alias,
      dir: found.dir,
      pluginDir: found.plugin?.dir,
      slash: forUser ? name : null,
      warnings: [...warnings],
    };
  } catch (error) {
    return { ...file, message: unreadable(error) };
  }
}

/** Makes a name that can be typed after a slash. A space would end it, and a further slash would make it a path. */
function typeable(name: string): string {
  return name
    .normalize()
    .replaceAll(/\p{Cf}/gu, '')
    .trim()
    .replaceAll(/[\s/]+/g, '-');
}

/** Makes a file whose plain name is taken available as `/skill:name` or `/command:name`. */
function qualifyTakenNames(files: Library['files']): void {
  const owners = new Map(BUILT_IN_COMMANDS.map((name) => [name, 'a built-in command']));
  for (const file of files) {
    if (loads(file) && file.slash === null) continue;
    const owner = owners.get(nameKey(file.name));
    if (!owner) owners.set(nameKey(file.name), loads(file) ? file.path : `${file.path}, which does not load`);
    else if (loads(file)) {
      file.slash = `${file.kind}:${file.name}`;
      file.warnings.push(`Run it as /${file.slash}, because /${file.name} is ${owner}.`);
    }
  }
}

/** Finds the skill that an agent, a task or the model names, with or without a plugin's name before it. */
export function findSkill({ files }: Library, written: string): Skill | undefined {
  const skills = files.filter(loads).filter(({ kind }) => kind === 'skill');
  const key = nameKey(written).replace(/^\//, '');
  return (
    skills.find(({ name }) => nameKey(name) === key) ??
    skills.find(({ name, alias }) => [name, alias].map(nameKey).includes(key.replace(/.*:/, '')))
  );
}

export function listingOf({ files }: Library): SkillListing {
  const entries = files
    .filter(loads)
    .map(
      ({ argumentNames: _names, fork: _fork, body: _body, dir: _dir, pluginDir: _plugin, alias: _alias, ...entry }) =>
        entry,
    );
  return {
    entries: entries.sort((a, b) => (nameKey(a.name) < nameKey(b.name) ? -1 : 1)),
    errors: files.flatMap((file) => (loads(file) ? [] : [file])),
  };
}
