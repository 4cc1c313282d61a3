import { FileCheck2, FileDiff, Redo2, ShieldAlert, Undo2 } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { redoable } from '../../src-shared/log/record';
import { plural } from '../../src-shared/text';
import { useTranscript } from '../conversation/conversation-store';
import { FileRow } from '../files/file-row';
import { openReview } from '../review/screen/review-store';
import { askToUndo, undoOrAsk } from '../review/undo-commands';
import { Button } from '../ui/button';
import { changesOfTurn, filesOf, reportsOfTurn } from './turn-files';

/** How many files show at first, and how many more at each click. */
const FIRST = 5;
const MORE = 50;

function headline(subject: string, files: number, reports: number, wasUndone: boolean): string {
  if (files > 0)
    return `${subject} ${wasUndone ? 'was partly undone, and still changes' : 'changed'} ${plural(files, 'file')}`;
  return wasUndone ? `${subject} was undone` : `${subject} made ${plural(reports, 'file')} that git ignores`;
}

export function TurnChanges({ turnId, replaced }: { turnId: string; replaced: boolean }): ReactNode {
  const changes = useTranscript(useShallow((transcript) => changesOfTurn(transcript, turnId)));
  const reports = useTranscript(useShallow((transcript) => reportsOfTurn(transcript, turnId)));
  const mayRedo = useTranscript(({ record }) => redoable(record, { turnId }) !== undefined);
  const deleted = useMemo(() => filesOf(changes), [changes]);
  const files = [...deleted.keys(), ...reports];
  const [limit, setLimit] = useState(replaced ? 0 : FIRST);
  const shown = files.slice(0, limit);
  return (
    <div className="my-2 divide-y rounded-xl border">
      <div className="flex min-h-8 items-center gap-1.5 py-0.5 pr-1 pl-3 text-muted">
        <FileCheck2 />
        <span className="mr-auto">
          {headline(replaced ? 'A replaced turn' : 'This turn', deleted.size, reports.length, mayRedo)}
        </span>
        {deleted.size > 0 && (
          <Button variant="quiet" icon={FileDiff} onClick={() => openReview({ kind: 'turn', turnId })}>
            Review turn
          </Button>
        )}
        {mayRedo && (
          <Button variant="quiet" icon={Redo2} onClick={() => undoOrAsk({ turnId, redo: true })}>
            Redo turn
          </Button>
        )}
        {deleted.size > 0 && (
          <Button variant="quiet" icon={Undo2} onClick={() => askToUndo({ turnId })}>
            Undo turn
          </Button>
        )}
      </div>
      {changes.some(({ unverified }) => unverified) && (
        <p className="flex items-center gap-1.5 px-3 py-1.5 text-xs text-warn">
          <ShieldAlert />
          Includes work that landed unverified
        </p>
      )}
      {shown.length > 0 && (
        <ul aria-label="Files of this turn" className="py-0.5">
          {shown.map((path) => (
            <FileRow
              key={path}
              path={path}
              deleted={deleted.get(path) === true}
              ignored={!deleted.has(path)}
              onDiff={deleted.has(path) ? () => openReview({ kind: 'turn', turnId }, { path }) : undefined}
            />
          ))}
        </ul>
      )}
      {!replaced && files.length > limit && (
        <div className="p-0.5">
          <Button variant="quiet" data-repeatable onClick={() => setLimit(limit + MORE)}>
            Show {Math.min(MORE, files.length - limit)} more
          </Button>
        </div>
      )}
    </div>
  );
}
