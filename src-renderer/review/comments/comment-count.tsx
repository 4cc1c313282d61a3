import { MessageSquare } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ReviewFile } from '../../../src-shared/review';
import { plural } from '../../../src-shared/text';
import type { ShownChange } from '../screen/shown';
import { useNotes } from './notes-store';
import { belongsTo, isOn, type Note } from './places';

/** Counts the comments and findings on a change, or on one of its files. */
export function CommentCount({ change, file }: { change: ShownChange; file?: ReviewFile }): ReactNode {
  const count = (notes: readonly Note[]): number =>
    notes.filter((note) => belongsTo(note, change) && (!file || isOn(note, file))).length;
  const comments = useNotes((notes) => count(notes.comments));
  const findings = useNotes((notes) => count(notes.findings));
  if (comments + findings === 0) return null;
  const label = [comments && plural(comments, 'comment'), findings && plural(findings, 'finding')]
    .filter(Boolean)
    .join(' and ');
  return (
    <span role="img" aria-label={label} title={label} className="flex shrink-0 items-center gap-0.5 text-xs text-muted">
      <MessageSquare />
      {comments + findings}
    </span>
  );
}
