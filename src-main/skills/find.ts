import { existsSync, realpathSync, type BigIntStats } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import type { SkillFile } from '../../src-shared/skills';
import { claudePlugins } from '../agents/finding/claude-plugins';
import { foldersUpToRoot, isHome } from '../agents/finding/project-folders';
import { walk } from '../agents/finding/walk';
import { productFolders } from '../common/product-folders';
import { realPath } from '../common/real-path';

/** Deep enough for a whole collection that was cloned into the folder. */
const MAX_DEPTH = 6;
const SKILL_FILE = /^skill\.md(\.txt)?$/i;
const MARKDOWN = /(\.prompt)?\.(md|markdown)(\.txt)?$/i;
/** What a cloned collection holds beside its prompts. */
const ABOUT = /^(README|[Rr]eadme|LICEN[CS]E|CONTRIBUTING|CODE_OF_CONDUCT|AGENTS|CLAUDE)\./;
const LOOSE = 'A skill is a folder. Move this into a folder of its own, as SKILL.md.';

export interface Homes {
  /** Muster's own. */
  home: string;
  /** The user's, or null while other products' home folders are switched off. */
  userHome: string | null;
}

interface Located extends SkillFile {
  /** The plugin of Claude Code's that it came with, and that plugin's real folder. */
  plugin?: { name: string; dir: string };
}

interface Place extends Omit<Located, 'name' | 'path'> {
  root: string;
  /** The real path of the folder that links may not leave. */
  bound: string | null;
}

export interface Readable {
  stats: BigIntStats;
  /** The real path of the folder that holds it. */
  dir: string;
  /** The real path of the skills' or commands' folder in which it was found. */
  root: string;
}

/** `name` comes from the path. */
export type Found = Located & (Readable | { fault: string });

/** Every skill and command that applies in a project, those that win a name first. */
export function findFiles({ home, userHome }: Homes, project: string | null): Found[] {
  const seen = new Set<string>();
  const folders = project && existsSync(project) ? foldersUpToRoot(project) : [];
  const own = [
    ...placesIn(join(home, 'agent'), 'muster', null),
    ...(userHome ? placesIn(join(userHome, '.agents'), 'agents', null) : []),
    ...(userHome ? placesIn(productFolders(userHome).claude, 'claude', null) : []),
    ...(userHome ? pluginPlaces(productFolders(userHome).claude, folders) : []),
    // The user's are walked first, so that they stay the user's when the project is the home folder.
  ].flatMap((place) => filesIn(place, seen));
  const top = folders.at(-1);
  if (top === undefined) return own;

  const bound = realpathSync.native(top);
  const places = folders.flatMap((folder) => [
    ...placesIn(join(folder, '.app', 'agent'), 'muster', bound),
    ...(isHome(folder) ? [] : (['agents', 'claude'] as const)).flatMap((source) =>
      placesIn(join(folder, `.${source}`), source, bound),
    ),
  ]);
  return [...places.flatMap((place) => filesIn(place, seen)), ...own];
}

function placesIn(folder: string, source: Place['source'], bound: string | null): Place[] {
  const kinds: Place['kind'][] = source === 'agents' ? ['skill'] : ['skill', 'command'];
  return kinds.map((kind) => ({ kind, source, inHome: bound === null, root: join(folder, `${kind}s`), bound }));
}

/** The list of agents reports what is wrong with the plugins' own files. */
function pluginPlaces(claudeDir: string, projectFolders: readonly string[]): Place[] {
  return [...claudePlugins(claudeDir, projectFolders).names]
    .filter(([folder]) => existsSync(folder))
    .flatMap(([folder, name]) => {
      const plugin = { name, dir: realpathSync.native(folder) };
      return placesIn(folder, 'claude', null).map((place) => ({ ...place, plugin }));
    });
}

function filesIn({ root, bound, ...about }: Place, seen: Set<string>): Found[] {
  const isSkill = about.kind === 'skill';
  const walked = walk(root, {
    bound,
    seen,
    takesAliases: !isSkill,
    // A Markdown file that lies loose among the skills counts too, so that it is reported and not passed over.
    wants: (name, depth) => (isSkill && depth > 1 ? SKILL_FILE.test(name) : MARKDOWN.test(name) && !ABOUT.test(name)),
    follow(entries, depth) {
      // What else a skill's folder holds is that skill's own, even a further `SKILL.md`.
      const own = isSkill && depth > 0 && entries.find(({ name }) => SKILL_FILE.test(name));
      return depth > MAX_DEPTH ? [] : own ? [own] : entries;
    },
  });
  const realRoot = realPath(root);
  return walked.map((found) => {
    const file = { ...about, path: found.path, name: nameFromPath(about.kind, root, found.path) };
    if ('fault' in found) return { ...file, fault: found.fault };
    if (isSkill && found.depth === 1) return { ...file, fault: LOOSE };
    return { ...file, stats: found.stats, dir: folderOf(found), root: realRoot };
  });
}

/**
 * Dotfile managers link file by file, which leaves a skill's other files beside the target, in a folder of the same
 * name. The folder of any other target may hold anything, and is not the skill's.
 */
function folderOf({ path, real }: { path: string; real: string }): string {
  return basename(dirname(real)) === basename(dirname(path)) ? dirname(real) : realPath(dirname(path));
}

/** A command in a sub-folder is `folder:name`, as in Claude Code. */
function nameFromPath(kind: Place['kind'], root: string, path: string): string {
  if (kind === 'skill') return basename(SKILL_FILE.test(basename(path)) ? dirname(path) : path).replace(MARKDOWN, '');
  return (relative(root, path) || basename(root)).replace(MARKDOWN, '').replaceAll(sep, ':');
}
