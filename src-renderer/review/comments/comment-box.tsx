import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useRequest } from '../../app/use-request';
import { useTranscript } from '../../conversation/conversation-store';
import { Button } from '../../ui/button';
import { handleSubmit, submitOnEnter } from '../../ui/submit';
import { useEscape } from '../../ui/use-escape';
import { DIFFS_ID } from '../screen/keys';
import { closeDraft, type Draft, updateDraft, useFocusWanted } from './drafts';
import { changeNotes } from './notes-store';
import { useRecipientName } from './recipient';

/** The box in which a comment is written or edited. `where` names its lines. */
export function CommentBox({ draft, where }: { draft: Draft; where: string }): ReactNode {
  const { conversationId, anchor, on, text } = draft;
  const { id, changeId } = anchor;
  const [saving, setSaving] = useState(false);
  const [savedTo] = useState(draft.to);
  const { value: author } = useRequest('comments.author', on && { conversationId, on });
  const shownRun = useTranscript(({ runs }) => runs.get(changeId)?.id);
  const to = draft.to === undefined ? author : draft.to;
  const choices = [...new Set([author, savedTo, to, shownRun, null])].filter((choice) => choice !== undefined);

  const box = useRef<HTMLTextAreaElement>(null);
  const wantsFocus = useFocusWanted((wanted) => wanted.id === id);
  useEffect(() => {
    if (!wantsFocus) return undefined;
    // The diff gives the box its place only after it has been drawn, and until then it cannot take the focus.
    let frame = 0;
    const focus = (): void => {
      box.current?.focus();
      if (document.activeElement !== box.current) return void (frame = requestAnimationFrame(focus));
      box.current?.setSelectionRange(box.current.value.length, box.current.value.length);
      useFocusWanted.setState({ id: null });
    };
    focus();
    return () => cancelAnimationFrame(frame);
  }, [wantsFocus]);

  // Escape never drops what was typed. It only leaves the box, which stays open.
  const form = useEscape<HTMLFormElement>((part) => {
    if (!part.contains(document.activeElement)) return false;
    if (text.trim()) leave(part);
    else close();
    return true;
  });

  function close(): void {
    if (form.current?.contains(document.activeElement)) leave(form.current);
    closeDraft(id);
  }

  async function save(): Promise<void> {
    if (saving || !text.trim()) return;
    setSaving(true);
    const comment = { conversationId, commentId: id, text, to };
    const saved = await (on
      ? changeNotes('comments.add', { ...comment, changeId, on })
      : changeNotes('comments.edit', comment));
    setSaving(false);
    if (saved.ok) close();
  }

  return (
    <form
      ref={form}
      aria-label={`${on ? 'New comment' : 'Edit the comment'} on ${where}`}
      onSubmit={(event) => handleSubmit(save)(event)}
      className="rounded-lg border border-edge bg-raised shadow-xs has-[textarea:focus]:border-accent"
    >
      <textarea
        ref={box}
        aria-label="Comment"
        placeholder={`Comment on ${where}`}
        readOnly={saving}
        value={text}
        onChange={({ target }) => updateDraft(id, { text: target.value })}
        onKeyDown={submitOnEnter}
        className="block field-sizing-content max-h-60 min-h-12 w-full resize-none px-3 pt-2 outline-none"
      />
      <div className="flex flex-wrap items-center justify-end gap-1.5 p-1.5 pl-3">
        <label className="caption mr-auto flex min-w-0 flex-1 basis-44 items-center gap-1.5 whitespace-nowrap">
          To
          <select
            aria-label="Send to"
            disabled={to === undefined}
            value={to === undefined ? -1 : choices.indexOf(to)}
            onChange={({ target }) => updateDraft(id, { to: choices[Number(target.value)] })}
            className="field field-sizing-content h-7 max-w-64 truncate text-xs text-ink"
          >
            {to === undefined && <option value={-1}>Its author</option>}
            {choices.map((choice, index) => (
              <Choice key={choice} to={choice} value={index} />
            ))}
          </select>
        </label>
        <div className="flex gap-1.5">
          <Button onClick={close}>Cancel</Button>
          <Button type="submit" variant="primary" busy={saving} disabled={!text.trim()}>
            {on ? 'Add comment' : 'Save'}
          </Button>
        </div>
      </div>
    </form>
  );
}

/** Hands the focus to the diffs or the dialog that the box is in, so that their keys work again. */
function leave(box: HTMLElement): void {
  box.closest<HTMLElement>(`#${DIFFS_ID}, [role=dialog]`)?.focus({ preventScroll: true });
}

function Choice({ to, value }: { to: string | null; value: number }): ReactNode {
  return <option value={value}>{useRecipientName(to)}</option>;
}
