import { join, relative, sep } from 'node:path';
import { foldersUpToRoot } from '../../../agents/finding/project-folders';
import { defaultUserHome } from '../../../common/product-folders';
import { contains, within } from '../../../common/within';
import type { Homes } from '../../../skills/find';
import { isFolder } from '../../../terminals/paths';
import { compose, type Composed, indexOf, type Sent } from './compose';
import { filesOfFolder, NOT_THE_PROJECTS, personalFiles } from './places';
import type { InstructionFile, Origin } from './read';
import { matches } from './rule-header';

export const MAX_CHARS = 32_000;

/** The instructions that hold everywhere in a project. */
interface Standing {
  prompt: string;
  composed: Composed[];
  sent: Sent;
}

/** The instruction files of a project and its user. Each is read once, when it is first needed. */
export class Instructions {
  readonly personal: InstructionFile[];
  /** The project's folder and those above it in its repository, the outermost first. */
  readonly top: string[];
  readonly #project: string;
  readonly #origin: Omit<Origin, 'bound'>;
  readonly #byFolder = new Map<string, InstructionFile[]>();
  readonly #rulesByPath = new Map<string, InstructionFile[]>();
  readonly #standing = new Map<number, Standing>();

  /** If `project` is null, only the user's personal files are read. */
  constructor(homes: Homes, project: string | null) {
    const userHome = homes.userHome ?? defaultUserHome();
    this.#project = project ?? '';
    this.top = project === null ? [] : foldersUpToRoot(project, userHome).toReversed();
    this.#origin = {
      musterHome: homes.home,
      userHome,
      nameOf: (path) => relative(this.#project, path).split(sep).join('/'),
    };
    const nameOf = (path: string): string => (contains(userHome, path) ? `~/${within(userHome, path)}` : path);
    this.personal = personalFiles(homes.userHome, { ...this.#origin, bound: null, nameOf }).map(ifReadable(null));
  }

  filesOf(folder: string): InstructionFile[] {
    const [bound = folder] = this.top;
    const files =
      this.#byFolder.get(folder) ?? filesOfFolder(folder, { ...this.#origin, bound }).map(ifReadable(this.#project));
    this.#byFolder.set(folder, files);
    return files;
  }

  /** Composes the instructions that hold everywhere. The project's get `limit` characters, and the user's half that. */
  standing(limit: number): Standing {
    const known = this.#standing.get(limit);
    if (known) return known;
    const sent: Sent = new Map();
    const files = this.top.flatMap((folder) => this.filesOf(folder));
    const project = compose(files.filter(isAlways), limit, sent);
    const personal = compose(this.personal.filter(isAlways), Math.floor(limit / 2), sent);
    const prompt = [
      titled("# The user's instructions for every project", personal, ''),
      titled("# The project's instructions", project, indexOf(files, project)),
    ];
    const standing = { prompt: prompt.filter(Boolean).join('\n\n'), composed: [...personal, ...project], sent };
    this.#standing.set(limit, standing);
    return standing;
  }

  /** Returns the folders on the way from the project down to a path, as far as they exist and belong to the project. */
  foldersTo(path: string): string[] {
    const folders: string[] = [];
    for (const name of within(this.#project, path)?.split('/') ?? []) {
      const folder = join(folders.at(-1) ?? this.#project, name);
      if (!name || NOT_THE_PROJECTS.includes(name) || !(this.#byFolder.has(folder) || isFolder(folder))) break;
      folders.push(folder);
    }
    return folders;
  }

  /** Returns the rules whose patterns match a path. A folder's patterns are relative to that folder. */
  rulesFor(path: string): InstructionFile[] {
    const matching = (files: readonly InstructionFile[], folder: string): InstructionFile[] =>
      files.filter(({ when }) => when.kind === 'matching' && matches(when.patterns, within(folder, path) ?? ''));
    const rules = this.#rulesByPath.get(path) ?? [
      ...matching(this.personal, this.#project),
      ...[...this.top, ...this.foldersTo(path)].flatMap((folder) => matching(this.filesOf(folder), folder)),
    ];
    this.#rulesByPath.set(path, rules);
    return rules;
  }
}

export function isAlways({ when }: InstructionFile): boolean {
  return when.kind === 'always';
}

/** An agent must read a rule that has only a description by itself, and its tools cannot reach outside the project. */
function ifReadable(project: string | null): (file: InstructionFile) => InstructionFile {
  return (file) =>
    file.when.kind === 'described' && (project === null || !contains(project, file.path))
      ? {
          ...file,
          when: { kind: 'never', reason: "It names no files, and agents cannot read it outside the project's folder" },
        }
      : file;
}

function titled(title: string, composed: readonly Composed[], index: string): string {
  const texts = [...composed.map(({ text }) => text), index].filter(Boolean);
  return texts.length > 0 ? [title, ...texts].join('\n\n') : '';
}
