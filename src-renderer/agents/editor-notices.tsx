import type { ReactNode } from 'react';
import { PRODUCTS } from '../../src-shared/agents';
import { ProblemNotice } from '../app/problem-notice';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';
import { Output } from '../ui/output';
import { NEW_AGENT } from './agents-store';
import type { Editing } from './use-editing';

/** Warns that another program has changed or removed the file while the user has unsaved edits. */
export function OutsideEdit({ editing, path }: { editing: Editing; path: string }): ReactNode {
  const { file, draft, unsaved, preview } = editing;
  if (!unsaved || path === NEW_AGENT || file?.version === draft?.version) return null;
  if (!file) {
    return (
      <div className="border-b p-3">
        <Notice tone="warn">
          This file is gone, or belongs to another project. Your text is still here, and can be saved as a new agent.
        </Notice>
      </div>
    );
  }
  const [theirs, mine] = [file.text.split('\n'), (preview?.text ?? '').split('\n')];
  const firstDifference = Math.max(
    0,
    (theirs.length > mine.length ? theirs : mine).findIndex((_, line) => theirs[line] !== mine[line]),
  );
  const from = Math.max(0, firstDifference - 1);
  const actions = (
    <>
      <Button onClick={editing.saveCopy}>Keep both</Button>
      <Button onClick={() => editing.save(file.version)}>Save mine over it</Button>
      <Button onClick={editing.discard}>Discard mine</Button>
    </>
  );
  return (
    <div role="group" aria-label="Outside edit" className="flex shrink-0 flex-col gap-2 border-b p-3">
      <Notice tone="warn" actions={actions}>
        Another program changed this file while you were editing it.
      </Notice>
      <div className="grid grid-cols-2 gap-2">
        <Version label="On the disk" lines={theirs} from={from} />
        <Version label="Yours" lines={mine} from={from} />
      </div>
    </div>
  );
}

/** Shows one version of the file. The lines before `from` are left out, because both versions share them. */
function Version({ label, lines, from }: { label: string; lines: string[]; from: number }): ReactNode {
  return (
    <div className="min-w-0 *:max-h-[18vh]">
      <p className="caption mb-1">
        {label}
        {from > 0 && `, from line ${from + 1}`}
      </p>
      <Output label={label}>{lines.slice(from).join('\n')}</Output>
    </div>
  );
}

/** Shows the draft's errors and warnings. `listed` adds those that only the library knows, such as a name clash. */
export function Findings({ editing, listed }: { editing: Editing; listed: readonly string[] }): ReactNode {
  const { file, preview, problem } = editing;
  const check = preview?.check;
  const warnings = [...new Set([...(check?.ok ? check.warnings : []), ...listed])];
  const fault = check?.ok === false && check.message !== problem?.message ? check.message : null;
  const shared =
    file?.product && `${PRODUCTS[file.product]} reads this file too. To change it for Muster alone, duplicate it.`;
  const notes = [...(check?.ok ? check.notes : []), ...(shared ? [shared] : [])];
  if (!problem && !fault && !warnings.length && !notes.length) return null;
  return (
    <div
      role="group"
      aria-label="Findings"
      tabIndex={0}
      className="flex max-h-[22vh] shrink-0 flex-col gap-1.5 overflow-y-auto border-t px-3 py-2"
    >
      {problem && <ProblemNotice problem={problem} />}
      {fault && <Notice tone="bad">{fault}</Notice>}
      {warnings.length > 0 && <Notice tone="warn">{warnings.join('\n')}</Notice>}
      {notes.length > 0 && (
        <p className="px-2 text-xs wrap-anywhere whitespace-pre-line text-muted">{notes.join('\n')}</p>
      )}
    </div>
  );
}
