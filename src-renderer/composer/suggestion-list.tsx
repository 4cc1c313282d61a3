import type { ReactNode } from 'react';
import { plural } from '../../src-shared/text';
import type { Completion } from './use-completion';

export const SUGGESTIONS_ID = 'suggestions';

export function suggestionId(index: number): string {
  return `suggestion-${index}`;
}

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

/** The list never takes the focus. The message box keeps it, and names the active suggestion for screen readers. */
export function SuggestionList({
  completion: { suggestions, active, note, accept },
}: {
  completion: Completion;
}): ReactNode {
  return (
    <>
      <span aria-live="polite" className="sr-only">
        {suggestions.length ? `${plural(suggestions.length, 'suggestion')}. Arrow keys choose, and Tab accepts.` : note}
      </span>
      {(suggestions.length > 0 || note) && (
        <div
          role="presentation"
          onMouseDown={(event) => event.preventDefault()}
          className="floating absolute inset-x-0 bottom-full mb-1.5 divide-y overflow-hidden"
        >
          {suggestions.length > 0 && (
            <div
              id={SUGGESTIONS_ID}
              role="listbox"
              aria-label="Suggestions"
              tabIndex={0}
              className="max-h-[min(17rem,36vh)] scroll-py-1 overflow-y-auto p-1"
            >
              {suggestions.map((suggestion, index) => (
                <div
                  key={index}
                  ref={index === active ? bringIntoView : undefined}
                  id={suggestionId(index)}
                  role="option"
                  aria-selected={index === active}
                  onClick={() => accept(suggestion)}
                  className="flex h-8 items-center gap-2 rounded-lg px-2.5 select-none hover:bg-hover aria-selected:bg-accent-wash"
                >
                  <suggestion.icon className="text-muted" />
                  <span className="max-w-[70%] shrink-0 truncate font-medium">{suggestion.name}</span>
                  <span className="truncate text-xs text-muted">{suggestion.detail}</span>
                </div>
              ))}
            </div>
          )}
          {note && <p className="px-3.5 py-2 text-xs text-muted">{note}</p>}
        </div>
      )}
    </>
  );
}
