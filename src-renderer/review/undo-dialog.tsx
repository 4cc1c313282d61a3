import { type ReactNode, useState } from 'react';
import type { Choices, FilePreview, Undoing } from '../../src-shared/log/record';
import type { Problem } from '../../src-shared/problem';
import { closeOverlay } from '../app/overlay-store';
import { useRequest } from '../app/use-request';
import { useTranscript } from '../conversation/conversation-store';
import { Button } from '../ui/button';
import { Modal } from '../ui/modal';
import { Notice } from '../ui/notice';
import { doubtAbout, sendUndo } from './undo-commands';
import { UndoFiles } from './undo-files';

function choiceOf(file: FilePreview, isChosen: boolean): Choices[string] {
  if (!isChosen) return 'keep';
  return file.outcome === 'overlap' ? 'restore' : 'undo';
}

export function UndoDialog({ conversationId, undoing }: { conversationId: string; undoing: Undoing }): ReactNode {
  const entries = useTranscript(({ record }) => record.length);
  const isAtWork = useTranscript(({ busy, active }) => busy || active > 0);
  const request = { conversationId, ...undoing };
  const { value: files, problem, reload } = useRequest('undo.preview', request, entries);
  const [ticks, setTicks] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [failure, setFailure] = useState<Problem>();

  const verb = undoing.redo ? 'Redo' : 'Undo';
  const isTurn = 'turnId' in undoing;
  // A tick is stored with the file's doubt, so the tick is forgotten when the reason to ask about the file changes.
  const keyOf = (file: FilePreview): string => `${doubtAbout(file, undoing)} ${file.path}`;
  const isChosen = (file: FilePreview): boolean => ticks.get(keyOf(file)) ?? !doubtAbout(file, undoing);
  const choose = (some: readonly FilePreview[], chosen: boolean): void =>
    setTicks(new Map([...ticks, ...some.map((file) => [keyOf(file), chosen] as const)]));
  const group = (label: string, remark: string, doubt: ReturnType<typeof doubtAbout>): ReactNode => (
    <UndoFiles
      {...{ label, remark, request, isChosen, choose }}
      files={files?.filter((file) => doubtAbout(file, undoing) === doubt) ?? []}
    />
  );

  async function confirm(): Promise<void> {
    const choices = Object.fromEntries((files ?? []).map((file) => [file.path, choiceOf(file, isChosen(file))]));
    const result = await sendUndo(conversationId, undoing, choices);
    if (result.ok) return closeOverlay();
    setFailure(result.problem);
    reload();
  }

  return (
    <Modal title={`${verb} this ${isTurn ? 'turn' : 'change'}?`} onClose={closeOverlay} className="w-2xl">
      <div className="flex min-h-0 flex-col gap-4 overflow-y-auto px-5 pt-4 *:shrink-0">
        <p>
          {undoing.redo
            ? 'What was undone in the ticked files comes back.'
            : 'What the agents did to the ticked files is reversed. You can redo it afterwards.'}
          {isTurn && !undoing.redo && isAtWork && ' Whatever is still at work for this turn is stopped first.'}
        </p>
        {(failure ?? problem) && <Notice tone="warn">{(failure ?? problem)?.message}</Notice>}
        {!files && !problem && <p className="text-muted">Looking at the files…</p>}
        {group(
          'Edited since',
          'Later edits overlap the same lines. A tick puts the whole file back, and keeps a copy of yours.',
          'overlap',
        )}
        {group(
          'Changed during a command',
          'Muster cannot tell whether the command changed these, or you did while it ran.',
          'command',
        )}
        {group(
          'The branch has changed',
          `These were undone on ${files?.[0]?.branch}. A tick brings them to the branch that you are on.`,
          'branch',
        )}
        {group(
          'Not there now',
          `Deleted, stashed or on another branch, perhaps. A tick writes nothing, and counts them as ${undoing.redo ? 'redone' : 'undone'}.`,
          'missing',
        )}
        {group('Files', 'Other edits to these files stay.', null)}
      </div>
      <div className="flex justify-end gap-2 px-5 py-4">
        <Button large autoFocus onClick={closeOverlay}>
          Cancel
        </Button>
        <Button large variant="primary" disabled={!files?.some(isChosen)} onClick={confirm}>
          {isTurn ? `${verb} turn` : verb}
        </Button>
      </div>
    </Modal>
  );
}
