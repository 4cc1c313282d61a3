import type { Change } from '../../../src-shared/log/runs';
import { forEachPaced } from '../pacing';
import type { GitPath } from '../paths';
import { LostObjects, type Store } from '../store/store';
import { fields } from './git';

const REMEMBERED = 256;
/** Git heads the answer for each pair of trees with the pair itself, even when they do not differ. */
const HEADING = /^[0-9a-f]{40} [0-9a-f]{40}\n/;

export interface Version {
  mode: string;
  id: string;
}

/** Reads the output of `ls-tree -z` or `ls-files -z --stage`. */
export function parseVersions(output: string): Map<GitPath, Version> {
  const versions = new Map<GitPath, Version>();
  for (const entry of fields(output)) {
    const tab = entry.indexOf('\t');
    const [mode = '', ...rest] = entry.slice(0, tab).split(' ');
    versions.set(entry.slice(tab + 1), { mode, id: rest.find(({ length }) => length >= 40) ?? '' });
  }
  return versions;
}

/** What happens to one path. Null is "no file here". */
export interface Edit {
  path: GitPath;
  from: Version | null;
  to: Version | null;
}

export interface Difference {
  edits: Edit[];
  /** Added and deleted lines for each edit, as git prints them. */
  counts: string[][];
}

/** By the line that asks for each. A pair with a tree that is lost gets no answer. */
async function compare(store: Store, lines: readonly string[]): Promise<Map<string, Difference>> {
  const { stdout } = await store.git(['diff-tree', '--stdin', '-r', '-z', '--raw', '--numstat'], {
    input: lines.join(''),
  });
  const answers = new Map<string, Difference>();
  let current: Difference = { edits: [], counts: [] };
  const output = fields(`${stdout}\0`);
  await forEachPaced(output, (whole) => {
    let field = whole;
    for (let heading; (heading = HEADING.exec(field)?.[0]); field = field.slice(heading.length))
      answers.set(heading, (current = { edits: [], counts: [] }));
    if (!field) return;
    if (!field.startsWith(':')) return void current.counts.push(field.split('\t', 2));
    const [fromMode = '', toMode = '', fromId = '', toId = '', status] = field.slice(1).split(' ');
    current.edits.push({
      path: output.next().value ?? '',
      from: status === 'A' ? null : { mode: fromMode, id: fromId },
      to: status === 'D' ? null : { mode: toMode, id: toId },
    });
  });
  return answers;
}

/** Compares a store's trees. Those that are asked for while git is busy with others share its next process. */
class Differences {
  readonly #store: Store;
  /** A change is listed for its report and again to land it. */
  readonly #known = new Map<string, Difference>();
  readonly #waiting: string[] = [];
  #next = Promise.resolve(new Map<string, Difference>());

  constructor(store: Store) {
    this.#store = store;
  }

  async of({ base, result }: Change): Promise<Difference> {
    const line = `${base} ${result}\n`;
    const difference = this.#known.get(line) ?? (await this.#shared(line)) ?? (await this.#alone(line));
    if (this.#known.size >= REMEMBERED) this.#known.clear();
    this.#known.set(line, difference);
    return difference;
  }

  /** Nothing when a tree is lost, or when an object that any of the changes in its process needs is. */
  async #shared(line: string): Promise<Difference | undefined> {
    try {
      return (await this.#ask(line)).get(line);
    } catch (error) {
      if (error instanceof LostObjects) return undefined;
      throw error;
    }
  }

  async #alone(line: string): Promise<Difference> {
    const ask = async (): Promise<Difference | undefined> => (await compare(this.#store, [line])).get(line);
    const mend = (): Promise<unknown> => this.#store.mend({ ids: line.trim().split(' '), folders: [] });
    const difference = (await ask()) ?? (await mend().then(ask));
    if (!difference) throw new LostObjects(this.#store, `one of the trees ${line.trim()} is missing`);
    return difference;
  }

  #ask(line: string): Promise<Map<string, Difference>> {
    const compareWaiting = (): Promise<Map<string, Difference>> => compare(this.#store, this.#waiting.splice(0));
    if (this.#waiting.push(line) === 1) this.#next = this.#next.then(compareWaiting, compareWaiting);
    return this.#next;
  }
}

const byStore = new WeakMap<Store, Differences>();

export async function differenceOf(store: Store, change: Change): Promise<Difference> {
  if (change.base === change.result) return { edits: [], counts: [] };
  const differences = byStore.get(store) ?? new Differences(store);
  byStore.set(store, differences);
  return differences.of(change);
}
