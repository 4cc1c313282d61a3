import { existsSync, readdirSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { codeOf } from '../../src-shared/problem';
import type { SkillFile } from '../../src-shared/skills';
import { claudePlugins } from '../agents/claude-plugins';
import { unreadable } from '../agents/find';
import { foldersUpToRoot } from '../agents/project-folders';
import { productFolders } from '../common/product-folders';
import { contains } from '../common/within';

const MAX_ENTRIES = 5000;
/** Deep enough for a whole collection that was cloned into the folder. */
const MAX_DEPTH = 6;
const LITTER = /^([.#]|~\$|node_modules$|__MACOSX$)/;
const SKILL_FILE = /^skill\.md(\.txt)?$/i;
const MARKDOWN = /(\.prompt)?\.(md|markdown)(\.txt)?$/i;
/** What a cloned collection holds beside its prompts. */
const ABOUT = /^(README|[Rr]eadme|LICEN[CS]E|CONTRIBUTING|CODE_OF_CONDUCT|AGENTS|CLAUDE)\./;
const LEADS_OUT = 'This link leads out of the project. Copy it in, or link it from a folder in your home.';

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
  /** Links may not leave this, or a cloned repository could send any file of the user's to a model. */
  bound: string | null;
}

export interface Readable {
  stats: Stats;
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
  ].flatMap((place) => walk(place, seen));
  const top = folders.at(-1);
  if (top === undefined) return own;

  const bound = realpathSync.native(top);
  const places = folders.flatMap((folder) => [
    ...placesIn(join(folder, '.app', 'agent'), 'muster', bound),
    ...placesIn(join(folder, '.agents'), 'agents', bound),
    ...placesIn(join(folder, '.claude'), 'claude', bound),
  ]);
  return [...places.flatMap((place) => walk(place, seen)), ...own];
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

function walk({ root, bound, ...about }: Place, seen: Set<string>): Found[] {
  if (!existsSync(root)) return [];
  const found: Found[] = [];
  const file = (path: string): Located => ({ ...about, path, name: nameFromPath(about.kind, root, path) });
  const queue = [{ path: root, depth: 0 }];
  for (const [count, { path, depth }] of queue.entries()) {
    if (count > MAX_ENTRIES) {
      found.push({ ...file(root), fault: 'This folder holds too many files, and some are not read. Remove some.' });
      break;
    }
    try {
      const stats = statSync(path);
      if (!stats.isDirectory() && !isDefinition(about.kind, path, depth)) continue;
      const real = realpathSync.native(path);
      // One skill is often linked into several products' folders.
      if (seen.has(real)) continue;
      if (bound && !contains(bound, real)) {
        found.push({ ...file(path), fault: LEADS_OUT });
        continue;
      }
      seen.add(real);
      if (stats.isDirectory()) {
        const names = depth > MAX_DEPTH ? [] : namesIn(path, about.kind, depth);
        queue.push(...names.map((name) => ({ path: join(path, name), depth: depth + 1 })));
      } else if (bound && !MARKDOWN.test(real)) {
        // A link to the project's own `.env` would put its first line in every prompt.
        found.push({ ...file(path), fault: 'This link leads to a file that is not Markdown. Copy the text in.' });
      } else if (about.kind === 'skill' && depth === 1) {
        found.push({ ...file(path), fault: 'A skill is a folder. Move this into a folder of its own, as SKILL.md.' });
      } else {
        // Dotfile managers link file by file, which leaves a skill's other files beside the target.
        const dir = basename(real) === basename(path) ? dirname(real) : realpathSync.native(dirname(path));
        found.push({ ...file(path), stats, dir, root: realpathSync.native(root) });
      }
    } catch (error) {
      const matters = depth === 1 || isDefinition(about.kind, path, depth) || codeOf(error) !== 'ENOENT';
      if (matters) found.push({ ...file(path), fault: unreadable(error) });
    }
  }
  return found;
}

/** A Markdown file that lies loose among the skills counts too, so that it is reported and not passed over. */
function isDefinition(kind: Place['kind'], path: string, depth: number): boolean {
  const name = basename(path);
  if (kind === 'skill' && depth > 1) return SKILL_FILE.test(name);
  return MARKDOWN.test(name) && !ABOUT.test(name);
}

/** What else a skill's folder holds is that skill's own, even a further `SKILL.md`. */
function namesIn(folder: string, kind: Place['kind'], depth: number): string[] {
  const names = readdirSync(folder)
    .filter((name) => !LITTER.test(name))
    .sort();
  const skill = kind === 'skill' && depth > 0 ? names.find((name) => SKILL_FILE.test(name)) : undefined;
  return skill ? [skill] : names.slice(0, MAX_ENTRIES + 1);
}

/** A command in a sub-folder is `folder:name`, as in Claude Code. */
function nameFromPath(kind: Place['kind'], root: string, path: string): string {
  if (kind === 'skill') return basename(SKILL_FILE.test(basename(path)) ? dirname(path) : path).replace(MARKDOWN, '');
  return (relative(root, path) || basename(root)).replace(MARKDOWN, '').replaceAll(sep, ':');
}
