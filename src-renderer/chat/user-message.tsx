import { Pencil, RotateCcw } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { create } from 'zustand';
import { plural } from '../../src-shared/text';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { focusMessageBox } from '../composer/message-box';
import { STRATEGIES } from '../composer/pickers/strategies';
import { useTranscript } from '../conversation/conversation-store';
import { Button, IconButton } from '../ui/button';
import { CopyButton } from '../ui/copy-button';
import { Confirm } from '../ui/modal';
import { handleSubmit, submitOnEnter } from '../ui/submit';
import type { UserItem } from './chat-items';
import { SentAttachments } from './sent-attachments';

interface Edit {
  text: string;
  /** The ids of the attachments that the user has removed. */
  without: string[];
}

/** Holds the edits under way, by conversation and `seq`. A row cannot, as it unmounts when it scrolls away. */
const useEdits = create<Record<string, Edit | undefined>>(() => ({}));

export function UserMessage({ seq, message }: { seq: number; message: UserItem }): ReactNode {
  const { text, attachments, turnId, strategy, agents } = message;
  const key = `${here().conversationId}:${seq}`;
  const edit = useEdits((edits) => edits[key]);
  const kept = attachments.filter(({ id }) => !edit?.without.includes(id));
  const box = useRef<HTMLFormElement>(null);
  const working = useTranscript(({ busy, active }) => busy || active > 0);
  const later = useTranscript(({ items }) => items.filter((item) => item.kind === 'user' && item.seq > seq).length);
  const [asking, setAsking] = useState(false);
  const { name, icon: Icon } = STRATEGIES[strategy];
  const loss = `This replaces its answer${later ? ` and your ${plural(later, 'later message')}` : ''}. The Log keeps them, and files stay as they are.`;
  const wait = working ? 'Stop the work, or let it end, before you resend a message' : undefined;

  function endEdit(): void {
    useEdits.setState({ [key]: undefined });
    focusMessageBox();
  }

  function remove(id: string): void {
    if (edit) useEdits.setState({ [key]: { ...edit, without: [...edit.without, id] } });
    box.current?.querySelector('textarea')?.focus();
  }

  async function resend(words: string): Promise<void> {
    if (turnId === null) return;
    const sent = await act('conversation.send', {
      ...here(),
      text: words.trim(),
      strategy,
      agents,
      replaces: turnId,
      without: edit?.without,
    });
    if (sent.ok) endEdit();
  }

  return (
    <div className="group flex flex-col items-end gap-1.5 pt-4">
      {strategy !== 'chat' && (
        <p className="caption flex max-w-[85%] items-center gap-1.5">
          <Icon />
          <span className="truncate">{agents?.length ? `${name}: ${agents.join(', ')}` : name}</span>
        </p>
      )}
      <SentAttachments attachments={kept} onRemove={edit && remove} />
      {edit === undefined ? (
        <>
          {text && (
            <p className="max-w-[85%] rounded-2xl bg-hover px-3.5 py-2 text-base wrap-anywhere whitespace-pre-wrap">
              <span className="sr-only select-none">You: </span>
              <span>{text}</span>
            </p>
          )}
          <div
            title={wait}
            className="-mt-1.5 flex opacity-0 transition-opacity group-hover:opacity-100 focus-within:opacity-100"
          >
            {text && <CopyButton text={text} label="Copy your words" />}
            <IconButton
              icon={Pencil}
              label="Edit and resend"
              disabled={working}
              onClick={() => useEdits.setState({ [key]: { text, without: [] } })}
            />
            <IconButton
              icon={RotateCcw}
              label="Retry this turn"
              disabled={working}
              onClick={() => (later ? setAsking(true) : resend(text))}
            />
          </div>
        </>
      ) : (
        <form
          ref={box}
          onSubmit={handleSubmit(() => resend(edit.text))}
          className="mb-2 w-full rounded-xl border border-edge bg-raised has-[textarea:focus]:border-accent"
        >
          <textarea
            ref={focusAtEnd}
            aria-label="Text to resend"
            value={edit.text}
            onChange={(event) => useEdits.setState({ [key]: { ...edit, text: event.target.value } })}
            onKeyDown={(event) =>
              event.key === 'Escape' && !event.nativeEvent.isComposing ? endEdit() : submitOnEnter(event)
            }
            className="block field-sizing-content max-h-[30vh] w-full resize-none px-3.5 pt-3 pb-1 text-base outline-none"
          />
          <div className="flex items-center gap-1.5 p-1.5 pl-3.5">
            <p className="mr-auto text-xs text-muted">{wait ?? loss}</p>
            <Button onClick={endEdit}>Cancel</Button>
            <Button type="submit" variant="primary" disabled={working || (!edit.text.trim() && !kept.length)}>
              Resend
            </Button>
          </div>
        </form>
      )}
      {asking && (
        <Confirm
          title="Retry from here?"
          action="Retry"
          onConfirm={() => resend(text)}
          onClose={() => setAsking(false)}
        >
          <p>{loss}</p>
        </Confirm>
      )}
    </div>
  );
}

/** A row that scrolls back into the list must not take the focus from where the user is writing. */
function focusAtEnd(box: HTMLTextAreaElement | null): void {
  if (!box || document.activeElement instanceof HTMLTextAreaElement) return;
  box.focus({ preventScroll: true });
  box.setSelectionRange(box.value.length, box.value.length);
}
