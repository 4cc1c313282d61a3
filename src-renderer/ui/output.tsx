import { type ReactNode, useState } from 'react';
import { KeepSelection } from './reading/keep-selection';
import { useIsReading } from './reading/use-is-reading';
import { useFollowEnd } from './use-follow-end';

interface Props {
  label: string;
  children: string;
  /** Keeps the end in view as the text grows. */
  follow?: boolean;
  /** Whether the text is sentences, which read badly in a fixed-width font. */
  prose?: boolean;
}

export function Output({ label, children, follow = false, prose = false }: Props): ReactNode {
  const { scroller, content } = useFollowEnd(follow);
  // Live output loses its start as it grows, or gives way to the next. That waits for whoever is reading it.
  const reading = useIsReading(scroller, follow);
  const [text, setText] = useState(children);
  if (text !== children && (!reading || children.startsWith(text))) setText(children);

  return (
    <div
      ref={scroller}
      role="group"
      aria-label={label}
      tabIndex={0}
      className="max-h-56 overflow-auto rounded-lg border bg-sunken"
    >
      <div
        ref={content}
        className={`px-3 py-2 wrap-anywhere whitespace-pre-wrap ${prose ? 'text-sm' : 'font-mono text-xs leading-normal'}`}
      >
        <KeepSelection>{text.trimEnd() || 'No output'}</KeepSelection>
      </div>
    </div>
  );
}
