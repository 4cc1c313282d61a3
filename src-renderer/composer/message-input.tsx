import { type ClipboardEvent, type ReactNode, type SyntheticEvent, useLayoutEffect, useRef, useState } from 'react';
import { submitOnEnter } from '../ui/submit';
import { changeDraft } from './drafts';
import { MESSAGE_BOX_ID } from './message-box';
import { suggestionId, SuggestionList, SUGGESTIONS_ID } from './suggestion-list';
import { type CompletionOptions, useCompletion } from './use-completion';

interface Props extends Omit<CompletionOptions, 'box' | 'caret'> {
  placeholder: string;
  onPaste: (event: ClipboardEvent) => void;
}

/** Holds where the user was in each conversation's draft. */
const places = new Map<string, { range: Parameters<HTMLTextAreaElement['setSelectionRange']>; scrollTop: number }>();

export function MessageInput({ placeholder, onPaste, ...about }: Props): ReactNode {
  const box = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState<number | null>(null);
  const completion = useCompletion({ ...about, box, caret });
  const open = completion.suggestions.length > 0;

  useLayoutEffect(() => {
    const input = box.current;
    if (!input) return undefined;
    const end = input.value.length;
    const { range, scrollTop } = places.get(about.conversationId) ?? {
      range: [end, end],
      scrollTop: input.scrollHeight,
    };
    input.setSelectionRange(...range);
    input.scrollTop = scrollTop;
    return () => {
      const { selectionStart, selectionEnd, selectionDirection } = input;
      places.set(about.conversationId, {
        range: [selectionStart, selectionEnd, selectionDirection],
        scrollTop: input.scrollTop,
      });
    };
  }, [about.conversationId]);

  function followCaret({ currentTarget: { selectionStart, selectionEnd } }: SyntheticEvent<HTMLTextAreaElement>): void {
    setCaret(selectionStart === selectionEnd ? selectionEnd : null);
  }

  return (
    <>
      <textarea
        ref={box}
        id={MESSAGE_BOX_ID}
        autoFocus
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={open ? SUGGESTIONS_ID : undefined}
        aria-activedescendant={open ? suggestionId(completion.active) : undefined}
        placeholder={placeholder}
        value={about.text}
        onChange={(event) => {
          changeDraft(about.conversationId, { text: event.target.value });
          followCaret(event);
        }}
        onSelect={followCaret}
        onBlur={() => setCaret(null)}
        onPaste={onPaste}
        onKeyDown={(event) => completion.press(event) || submitOnEnter(event)}
        className="block field-sizing-content max-h-[30vh] min-h-11 w-full resize-none px-3.5 pt-3 pb-1 text-base outline-none"
      />
      <SuggestionList completion={completion} />
    </>
  );
}
