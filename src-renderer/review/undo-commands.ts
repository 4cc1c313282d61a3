import type { Result } from '../../src-shared/ipc';
import type { Choices, FilePreview, Undoing } from '../../src-shared/log/record';
import { here } from '../app/app-store';
import { act, call } from '../app/bridge';
import { showOverlay } from '../app/overlay-store';
import { showProblem } from '../app/toast-store';

/** Returns why the user has to decide about a file, or null when there is nothing to decide. */
export function doubtAbout(
  { outcome, during, branch }: FilePreview,
  { redo }: Undoing,
): 'overlap' | 'missing' | 'command' | 'branch' | null {
  if (outcome === 'overlap') return 'overlap';
  if (outcome === 'gone' || (outcome === 'absent' && !redo)) return 'missing';
  if (branch !== undefined) return 'branch';
  return during !== undefined && outcome !== 'same' ? 'command' : null;
}

export function sendUndo(conversationId: string, undoing: Undoing, choices?: Choices): Promise<Result<unknown>> {
  const request = { conversationId, choices };
  return 'runId' in undoing
    ? call(undoing.redo ? 'landing.redo' : 'landing.undo', {
        ...request,
        runId: undoing.runId,
        entryId: undoing.entryId,
      })
    : call(undoing.redo ? 'turn.redo' : 'turn.undo', { ...request, turnId: undoing.turnId });
}

export function askToUndo(undoing: Undoing): void {
  showOverlay({ kind: 'undo', undoing, ...here() });
}

/** Undoes or redoes at once, unless a file needs the user's decision, in which case the dialog opens. */
export async function undoOrAsk(undoing: Undoing): Promise<void> {
  const { conversationId } = here();
  const preview = await act('undo.preview', { conversationId, ...undoing });
  if (!preview.ok) return;
  if (preview.value.some((file) => doubtAbout(file, undoing)))
    return showOverlay({ kind: 'undo', undoing, conversationId });
  const result = await sendUndo(conversationId, undoing);
  if (!result.ok) showProblem(result.problem);
}
