import { existsSync, realpathSync, type BigIntStats } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import type { SkillFile } from '../../src-shared/skills';
import { claudePlugins } from '../agents/finding/claude-plugins';
import { foldersUpToRoot, isHome } from '../agents/finding/project-folders';
import { walk } from '../agents/finding/walk';
import { productFolders } from '../common/product-folders';
import { realPath } from '../common/real-path';

/** This is deep enough for a whole collection that was cloned into the folder. */
const MAX_DEPTH = 6;
const SKILL_FILE = /^skill\.md(\.txt)?$/i;
const MARKDOWN = /(\.prompt)?\.(md|markdown)(\.txt)?$/i;
/** Matches the documents that a cloned collection holds beside its prompts. */
const ABOUT = /^(README|[Rr]eadme|LICEN[CS]E|CONTRIBUTING|CODE_OF_CONDUCT|AGENTS|CLAUDE)\./;
const LOOSE = 'A skill is a folder. Move this into a folder of its own, as SKILL.md.';

export interface Homes {
  /** Muster's data folder. */
  home: string;
  /** The user's home folder, or null while other products' folders in it are switched off. */
  userHome: string | null;
}

interface Located extends SkillFile {
  /** The Claude Code plugin that the file came with, and that plugin's real folder. */
  plugin?: { name: string; dir: string };
}

interface SearchedFolder extends Omit<Located, 'name' | 'path'> {
  dir: string;
  /** The real path of the folder that links may not leave. */
  bound: string | null;
}

export interface Readable {
  stats: BigIntStats;
  /** The real path of the folder that holds the file. */
  dir: string;
  /** The real path of the skills' or commands' folder in which the file was found. */
  collectionDir: string;
}

/** A file that has not been read yet, so its `name` comes from its path. */
export type Found = Located & (Readable | { fault: string });

/** Finds every skill and command that applies in a project. Of two with one name, the earlier one wins. */
export function findFiles({ home, userHome }: Homes, project: string | null): Found[] {
  const seen = new Set<string>();
  const folders = project && existsSync(project) ? foldersUpToRoot(project) : [];
  const own = [
    ...foldersIn(join(home, 'agent'), 'muster', null),
    ...(userHome ? foldersIn(join(userHome, '.agents'), 'agents', null) : []),
    ...(userHome ? foldersIn(productFolders(userHome).claude, 'claude', null) : []),
    ...(userHome ? pluginFolders(productFolders(userHome).claude, folders) : []),
    // The user's folders are walked first, so that they stay the user's when the project is the home folder.
  ].flatMap((folder) => filesIn(folder, seen));
  const top = folders.at(-1);
  if (top === undefined) return own;

  const bound = realpathSync.native(top);
  const inProject = folders.flatMap((folder) => [
    ...foldersIn(join(folder, '.app', 'agent'), 'muster', bound),
    ...(isHome(folder) ? [] : (['agents', 'claude'] as const)).flatMap((source) =>
      foldersIn(join(folder, `.${source}`), source, bound),
    ),
  ]);
  return [...inProject.flatMap((folder) => filesIn(folder, seen)), ...own];
}

function foldersIn(parent: string, source: SearchedFolder['source'], bound: string | null): SearchedFolder[] {
  const kinds: SearchedFolder['kind'][] = source === 'agents' ? ['skill'] : ['skill', 'command'];
  return kinds.map((kind) => ({ kind, source, inHome: bound === null, dir: join(parent, `${kind}s`), bound }));
}

/** Returns the plugins' folders. Faults in the plugins' own files are left for the list of agents to report. */
function pluginFolders(claudeDir: string, projectFolders: readonly string[]): SearchedFolder[] {
  return [...claudePlugins(claudeDir, projectFolders).names]
    .filter(([folder]) => existsSync(folder))
    .flatMap(([folder, name]) => {
      const plugin = { name, dir: realpathSync.native(folder) };
      return foldersIn(folder, 'claude', null).map((searched) => ({ ...searched, plugin }));
    });
}

function filesIn({ dir, bound, ...about }: SearchedFolder, seen: Set<string>): Found[] {
  const isSkill = about.kind === 'skill';
  const walked = walk(dir, {
    bound,
    seen,
    takesAliases: !isSkill,
    // A Markdown file that lies loose among the skills counts too, so that it is reported and not passed over.
    wants: (name, depth) => (isSkill && depth > 1 ? SKILL_FILE.test(name) : MARKDOWN.test(name) && !ABOUT.test(name)),
    follow(entries, depth) {
      // Everything else in a skill's folder belongs to that skill, even a further `SKILL.md`.
      const own = isSkill && depth > 0 && entries.find(({ name }) => SKILL_FILE.test(name));
      return depth > MAX_DEPTH ? [] : own ? [own] : entries;
    },
  });
  const collectionDir = realPath(dir);
  return walked.map((found) => {
    const file = { ...about, path: found.path, name: nameFromPath(about.kind, dir, found.path) };
    if ('fault' in found) return { ...file, fault: found.fault };
    if (isSkill && found.depth === 1) return { ...file, fault: LOOSE };
    return { ...file, stats: found.stats, dir: folderOf(found), collectionDir };
  });
}

/**
 * Returns a skill's folder. Dotfile managers link file by file, so the skill's other files lie beside the link's
 * target, in a folder of the same name. A target's folder with another name may hold anything, and is not used.
 */
function folderOf({ path, real }: { path: string; real: string }): string {
  return basename(dirname(real)) === basename(dirname(path)) ? dirname(real) : realPath(dirname(path));
}

/** A command in a sub-folder is `folder:name`, as in Claude Code. */
function nameFromPath(kind: SearchedFolder['kind'], dir: string, path: string): string {
  if (kind === 'skill') return basename(SKILL_FILE.test(basename(path)) ? dirname(path) : path).replace(MARKDOWN, '');
  return (relative(dir, path) || basename(dir)).replace(MARKDOWN, '').replaceAll(sep, ':');
}
