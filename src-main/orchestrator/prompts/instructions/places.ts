import { join } from 'node:path';
import { isHome } from '../../../agents/finding/project-folders';
import { walk } from '../../../agents/finding/walk';
import { productFolders } from '../../../common/product-folders';
import { contains } from '../../../common/within';
import { type InstructionFile, type Origin, readInstructions } from './read';
import type { RuleFormat } from './rule-header';

const MAX_RULES = 500;
const RULE_ENDINGS = { claude: '.md', cursor: '.mdc', copilot: '.instructions.md' };
const RULE_FOLDERS = { claude: '.claude/rules', copilot: '.github/instructions', cursor: '.cursor/rules' };
/** Of these files, the first that can be used takes the place of the others. */
const MAIN_FILES = ['AGENTS.override.md', 'AGENTS.md', 'CLAUDE.md'];
const OTHER_FILES = ['.claude/CLAUDE.md', 'GEMINI.md', '.github/copilot-instructions.md', '.cursorrules'];
const LOCAL_FILE = 'CLAUDE.local.md';

/** Every file or folder that is looked for in a project's folder. */
export const PLACES = [...MAIN_FILES, ...OTHER_FILES, LOCAL_FILE, ...Object.values(RULE_FOLDERS)];
/** The instructions that come with a dependency are for its own developers. */
export const NOT_THE_PROJECTS = ['.git', 'node_modules', 'site-packages', 'vendor'];

export function ownFile(musterHome: string): string {
  return join(musterHome, 'AGENTS.md');
}

/** Returns the instruction files of one folder of a project. */
export function filesOfFolder(folder: string, origin: Origin): InstructionFile[] {
  const read = (name: string): InstructionFile | never[] => readInstructions(join(folder, name), origin) ?? [];
  const files = [
    ...firstOf(MAIN_FILES.flatMap(read)),
    ...OTHER_FILES.flatMap(read),
    ...(['claude', 'copilot', 'cursor'] as const).flatMap((format) =>
      rulesIn(join(folder, RULE_FOLDERS[format]), origin, format),
    ),
    ...[LOCAL_FILE].flatMap(read),
  ];
  if (files.length === 0 || !isHome(folder, origin.userHome)) return files;
  return files.filter(({ path }) => !contains(join(folder, '.claude'), path));
}

/** Returns the user's file in Muster's home, and those of other products unless `userHome` is null. */
export function personalFiles(userHome: string | null, origin: Origin): InstructionFile[] {
  const read = (...path: string[]): InstructionFile[] => {
    const file = readInstructions(join(...path), origin);
    return file ? [file] : [];
  };
  const own = read(ownFile(origin.musterHome));
  if (userHome === null) return own;
  const { claude, codex, gemini, opencode, copilot } = productFolders(userHome);
  return [
    ...own,
    ...read(claude, 'CLAUDE.md'),
    ...firstOf([...read(codex, 'AGENTS.override.md'), ...read(codex, 'AGENTS.md')]),
    ...read(gemini, 'GEMINI.md'),
    ...read(opencode, 'AGENTS.md'),
    ...read(copilot, 'copilot-instructions.md'),
    ...rulesIn(join(claude, 'rules'), origin, 'claude'),
    ...rulesIn(join(copilot, 'instructions'), origin, 'copilot'),
  ];
}

/** A CLAUDE.md beside an AGENTS.md is usually a copy, so only the first is used, unless one of them names the other. */
function firstOf(files: readonly InstructionFile[]): InstructionFile[] {
  const first = files.find(({ when }) => when.kind !== 'never');
  return files.map((file) => {
    if (!first || file === first || file.when.kind === 'never') return file;
    const isCompanion =
      file.name.endsWith('CLAUDE.md') && (file.text.includes('AGENTS.md') || first.text.includes('CLAUDE.md'));
    return isCompanion
      ? file
      : { ...file, faults: [], when: { kind: 'never', reason: `${first.name} takes its place` } };
  });
}

function rulesIn(top: string, origin: Origin, format: RuleFormat): InstructionFile[] {
  const found = walk(top, {
    bound: origin.bound,
    seen: new Set(),
    wants: (name) => name.endsWith(RULE_ENDINGS[format]),
    follow: (entries) => entries.filter(({ name }) => !NOT_THE_PROJECTS.includes(name)),
  });
  const more = found.length > MAX_RULES ? [{ path: top, fault: `Only its first ${MAX_RULES} rules are read.` }] : [];
  return [...found.slice(0, MAX_RULES), ...more].flatMap((file) => {
    const { path } = file;
    if (!('fault' in file)) return readInstructions(path, origin, format) ?? [];
    const when = { kind: 'never', reason: 'It cannot be used' } as const;
    return { path, name: origin.nameOf(path), text: '', when, imports: [], faults: [file.fault] };
  });
}
