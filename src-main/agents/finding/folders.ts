import { existsSync } from 'node:fs';
import { isAbsolute, join, sep } from 'node:path';
import type { AgentListing, AgentSource, Product } from '../../../src-shared/agents';
import { productFolders } from '../../common/product-folders';
import { realPath } from '../../common/real-path';
import { contains } from '../../common/within';
import type { Dialect } from '../parsing/reading';
import { claudePlugins } from './claude-plugins';
import { foldersUpToRoot, isHome } from './project-folders';

const OWN_FOLDER = '.app/agent/agents';
/** When two folders have an agent of the same name, the earlier folder wins. */
const PRODUCT_FOLDERS: [Product, string][] = [
  ['claude', '.claude/agents'],
  ['opencode', '.opencode/agents'],
  ['opencode', '.opencode/agent'],
  ['gemini', '.gemini/agents'],
  ['cursor', '.cursor/agents'],
  ['copilot', '.github/agents'],
  ['codex', '.codex/agents'],
  ['pi', '.pi/agents'],
];

export interface UserFolders {
  /** The user's own folder of agents. */
  dir: string;
  /** The user's home folder, which is never read as a project's. */
  userDir: string;
  /** Returns the user's home folder, or null while other products' folders in it are not to be read. */
  userHome: () => string | null;
}

export interface AgentFolder {
  dir: string;
  source: AgentSource;
  /** Whether this is another product's folder in the user's home. */
  inHome: boolean;
  /** The real path of the folder that links may not leave. */
  bound: string | null;
}

/** Lists the folders that apply in a project. They need not exist. An earlier folder wins a clash of names. */
export function agentFolders(
  { dir, userDir, userHome }: UserFolders,
  project: string | null,
): { folders: AgentFolder[]; faults: AgentListing['errors'] } {
  const levels = project && existsSync(project) ? foldersUpToRoot(project, userDir) : [];
  const isInHome = project !== null && isHome(project, userDir);
  const bound = realPath(levels.at(-1) ?? userDir);
  const inProject = levels.flatMap((level) =>
    [['project', OWN_FOLDER] as const, ...(isInHome ? [] : PRODUCT_FOLDERS)].map(([source, name]) => ({
      dir: join(level, name),
      source,
      inHome: false,
      bound,
    })),
  );
  const own: AgentFolder = { dir, source: 'user', inHome: false, bound: null };
  const home = userHome();
  if (home === null) return { folders: [...inProject, own], faults: [] };

  const plugins = claudePlugins(productFolders(home).claude, levels);
  const others: [Product, string][] = [
    ...homeFolders(home),
    ...(isInHome ? PRODUCT_FOLDERS : []).map(([source, name]): [Product, string] => [source, join(home, name)]),
    ...[...plugins.names.keys()].map((plugin): [Product, string] => ['claude', join(plugin, 'agents')]),
  ];
  const inHome = others.map(([source, path]) => ({ dir: path, source, inHome: true, bound: null }));
  return { folders: [...inProject, own, ...inHome], faults: plugins.faults };
}

function homeFolders(home: string): [Product, string][] {
  const { claude, opencode, gemini, copilot, codex } = productFolders(home);
  return [
    ['claude', join(claude, 'agents')],
    ['opencode', join(opencode, 'agents')],
    ['opencode', join(opencode, 'agent')],
    ['gemini', join(gemini, 'agents')],
    ['cursor', join(home, '.cursor/agents')],
    ['copilot', join(copilot, 'agents')],
    ['codex', join(codex, 'agents')],
    ['pi', join(home, '.pi/agent/agents')],
  ];
}

export function dialectOfSource(source: AgentSource): Dialect {
  return source === 'user' || source === 'project' ? 'muster' : source;
}

/** Tells a file's dialect by its path alone, since an unsaved edit can outlive its file and its project. */
export function dialectOfPath({ dir, userDir }: UserFolders, path: string): Dialect {
  if (!isAbsolute(path) || contains(dir, path)) return 'muster';
  const inHome = homeFolders(userDir).find(([, folder]) => contains(folder, path));
  if (inHome) return inHome[0];
  const slashed = path.split(sep).join('/');
  if (slashed.includes(`/${OWN_FOLDER}/`)) return 'muster';
  // The only folders that are left belong to Claude Code's plugins, which can be anywhere.
  return PRODUCT_FOLDERS.find(([, name]) => slashed.includes(`/${name}/`))?.[0] ?? 'claude';
}
