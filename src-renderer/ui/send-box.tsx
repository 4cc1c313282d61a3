import { type ReactNode, useState } from 'react';
import { create } from 'zustand';
import { Button } from './button';
import { handleSubmit, submitOnEnter } from './submit';

/** Holds each box's text by its id, because a box unmounts when it scrolls away, its card closes or the tab changes. */
const useTyped = create<Record<string, string>>(() => ({}));

export function useHasTyped(id: string): boolean {
  return useTyped((typed) => Boolean(typed[id]));
}

interface Props {
  id: string;
  label: string;
  /** The button's words, where they are not the label. */
  action?: string;
  placeholder: string;
  autoFocus?: boolean;
  /** Sends the text, and resolves to whether it was accepted. */
  onSend: (text: string) => Promise<boolean>;
}

/** A small text box with a button. The box keeps its text until the text has been accepted. */
export function SendBox({ id, label, action = label, placeholder, autoFocus, onSend }: Props): ReactNode {
  const text = useTyped((typed) => typed[id] ?? '');
  const [sending, setSending] = useState(false);

  async function send(): Promise<void> {
    if (sending || !text.trim()) return;
    setSending(true);
    if (await onSend(text)) useTyped.setState({ [id]: '' });
    setSending(false);
  }

  return (
    <form className="flex items-end gap-1.5" onSubmit={handleSubmit(send)}>
      <textarea
        aria-label={label}
        placeholder={placeholder}
        autoFocus={autoFocus}
        readOnly={sending}
        value={text}
        onChange={({ target }) => useTyped.setState({ [id]: target.value })}
        onKeyDown={submitOnEnter}
        className="field field-sizing-content h-auto max-h-32 flex-1 resize-none py-1.25"
      />
      <Button large type="submit" busy={sending} disabled={!text.trim()}>
        {action}
      </Button>
    </form>
  );
}
