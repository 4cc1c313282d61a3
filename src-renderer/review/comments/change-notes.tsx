import type { ReactNode } from 'react';
import type { ReviewFile } from '../../../src-shared/review';
import { plural } from '../../../src-shared/text';
import { Fold } from '../../ui/fold';
import type { ShownChange } from '../screen/shown';
import { ReviewState } from './agent-review';
import { NoteCard } from './note';
import { useNotes } from './notes-store';
import { belongsTo, isOn } from './places';
import { useAllNotes } from './use-line-places';

/** Shows how the change's review stands, and the notes that have no file in the diff to go on. */
export function ChangeNotes({ change, files }: { change: ShownChange; files: readonly ReviewFile[] }): ReactNode {
  const review = useNotes(({ reviews }) => reviews.find(({ changeIds }) => changeIds.includes(change.id)));
  const elsewhere = useAllNotes().filter((note) => belongsTo(note, change) && !files.some((file) => isOn(note, file)));
  if (!review && elsewhere.length === 0) return null;
  return (
    <section aria-label="Notes on this change" className="flex flex-col gap-1">
      {review && <ReviewState review={review} />}
      {elsewhere.length > 0 && (
        <Fold id={`notes-${change.id}`} startsOpen summary={`${plural(elsewhere.length, 'note')} outside this diff`}>
          <div className="flex max-w-2xl flex-col gap-1.5">
            {elsewhere.map(({ id }) => (
              <NoteCard key={id} id={id} />
            ))}
          </div>
        </Fold>
      )}
    </section>
  );
}
