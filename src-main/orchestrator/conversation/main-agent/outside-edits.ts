import { isAbsolute } from 'node:path';
import pLimit from 'p-limit';
import type { Change } from '../../../../src-shared/log/changes';
import { oneLine } from '../../../../src-shared/text';
import type { ProjectFolder } from '../../../worktrees/worktrees';
import type { EditWatcher } from '../../outside/options';
import type { AgentCall, FileEdit } from '../../outside/record/agent-call';
import { type Changes, type Edit, type EditRecord, touchedBy } from './edit-record';
import { namedWrites, unaccounted } from './named-writes';

/**
 * Records an outside main agent's changes. Muster does not make them, and is not always asked first, so it keeps a
 * snapshot ready at all times, and compares the folder with it once the calls that may write have ended.
 */
export class OutsideEdits implements EditWatcher {
  readonly #record: EditRecord;
  readonly #folder: ProjectFolder;
  readonly #inOrder = pLimit(1);
  /** The calls since the snapshot, each with whether the agent waited for a snapshot of its own. */
  readonly #calls = new Map<AgentCall, boolean>();
  #begun = 0;
  #since: (() => Promise<Changes>) | null = null;

  constructor(record: EditRecord, folder: ProjectFolder) {
    this.#record = record;
    this.#folder = folder;
  }

  begin(): Promise<void> {
    return this.#inOrder(async () => {
      await this.#enter([...this.#calls.keys()]);
      for (const call of this.#calls.keys()) if (!call.isInBackground) this.#calls.delete(call);
      this.#since = await this.#snapshot();
    });
  }

  begun(call: AgentCall): void {
    if (!call.mayWrite) return;
    this.#calls.set(call, false);
    this.#begun++;
  }

  allowed(call: AgentCall): Promise<void> {
    return this.#inOrder(async () => {
      const others = [...this.#calls.keys()].filter((other) => other !== call);
      const isAlone = !others.some((other) => this.#calls.get(other) && !other.isOver);
      if (!call.mayWrite || !isAlone) return;
      await this.#enter(others);
      this.#since = await this.#snapshot(call);
      this.#calls.set(call, true);
    });
  }

  ended(): void {
    void this.#inOrder(async () => {
      const calls = [...this.#calls.keys()];
      const begun = this.#begun;
      if (calls.length === 0 || !calls.every(({ isOver }) => isOver)) return;
      const next = await this.#snapshot();
      const edit = await this.#editOf(calls);
      // A call that has begun meanwhile may have written between the two snapshots, so it joins this entry.
      if (this.#begun !== begun) return;
      this.#keep(edit, calls);
      this.#since = next;
    });
  }

  settle(): Promise<void> {
    return this.#inOrder(async () => {
      if (this.#calls.size === 0) return;
      await this.#enter([...this.#calls.keys()]);
      this.#since = await this.#snapshot();
    });
  }

  /** The snapshot is not given Stop's signal, because what the agent has done until then must still be recorded. */
  async #snapshot(before?: AgentCall): Promise<(() => Promise<Changes>) | null> {
    try {
      return await this.#record.watch(this.#folder, before ? await this.#named(before) : []);
    } catch (error) {
      return this.#record.cannotUndo(error);
    }
  }

  async #named(call: AgentCall): Promise<string[]> {
    const { dir } = this.#folder;
    if (call.isCommand) return touchedBy(dir, namedWrites(call.command, dir));
    return call.paths.filter((path) => !isAbsolute(path));
  }

  async #enter(calls: readonly AgentCall[]): Promise<void> {
    this.#keep(await this.#editOf(calls), calls);
  }

  #keep(edit: Edit | null, calls: readonly AgentCall[]): void {
    for (const call of calls.filter(({ isOver }) => isOver)) {
      // A command in the background may write at any time until the agent ends.
      if (call.isInBackground && !call.refusal) this.#calls.set(call, false);
      else this.#calls.delete(call);
    }
    try {
      if (edit) this.#record.enter(edit);
    } catch (error) {
      this.#record.cannotUndo(error);
    }
  }

  /** With no call that was let through, whatever has changed is the user's own work. */
  async #editOf(all: readonly AgentCall[]): Promise<Edit | null> {
    const calls = all.filter(({ refusal }) => !refusal);
    if (calls.length === 0 || !this.#since) return null;
    try {
      const { older, ...changes } = await this.#since();
      const commands = calls.filter(({ isCommand }) => isCommand);
      const writes = commands.flatMap((call) =>
        namedWrites(call.command, this.#folder.dir, call.hasSucceeded).filter(
          // Without a snapshot of its own, a file may have been saved by the user while the model was thinking.
          ({ path, isSure }) =>
            isSure &&
            (this.#calls.get(call) || !changes.files.some((file) => file.path === path && file.status === 'modified')),
        ),
      );
      const unproven: string[] = [];
      for (const path of unaccounted(changes.files, writes, older))
        if (!(await this.#isEdited(path, calls, changes.change))) unproven.push(path);
      const causes = commands.length > 0 ? commands : unproven.length > 0 ? calls : [];
      const named = [...new Set(causes.map(({ command }) => command))];
      const command = named.length > 1 ? oneLine(named.join('; '), 1000) : named[0];
      return { ...changes, command, unproven, branch: await this.#folder.head() };
    } catch (error) {
      return this.#record.cannotUndo(error);
    }
  }

  /** Whether the agent's own edits account for all that has changed in this file. */
  async #isEdited(path: string, calls: readonly AgentCall[], change: Change): Promise<boolean> {
    const editing = calls.filter((call) => call.changesFiles && call.status !== 'failed' && call.paths.includes(path));
    if (editing.length === 0) return false;
    if (editing.some((call) => this.#calls.get(call))) return true;
    const [before, after] = await Promise.all([this.#textAt(change.base, path), this.#textAt(change.result, path)]);
    const parts = editing.flatMap(({ edits }) => edits.flatMap((edit) => (edit.path === path ? edit.parts : [])));
    return replay(before, parts)?.trimEnd() === after.trimEnd();
  }

  async #textAt(tree: string, path: string): Promise<string> {
    const blob = await this.#folder.blobAt(tree, path);
    return blob ? (await this.#folder.linesOf(blob)).join('\n') : '';
  }
}

/** Returns null if a part does not fit the text. */
function replay(text: string, parts: FileEdit['parts']): string | null {
  const plain = (part: string): string => part.replaceAll('\r\n', '\n');
  let result = `${plain(text)}\n`;
  for (const { before, after } of parts) {
    if (before !== null && !result.includes(plain(before))) return null;
    result = before === null ? plain(after) : result.replace(plain(before), () => plain(after));
  }
  return result;
}
