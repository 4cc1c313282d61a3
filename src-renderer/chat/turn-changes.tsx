import { FileCheck2, ShieldAlert, Undo2 } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { plural } from '../../src-shared/text';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { useTranscript } from '../conversation/conversation-store';
import { FileRow } from '../files/file-row';
import { Button } from '../ui/button';
import { Confirm } from '../ui/modal';
import { Output } from '../ui/output';
import { changesOfTurn, filesOf } from './turn-files';

/** How many files show at first, and how many more at each click. */
const FIRST = 5;
const MORE = 50;

export function TurnChanges({ turnId, replaced }: { turnId: string; replaced: boolean }): ReactNode {
  const changes = useTranscript(useShallow((transcript) => changesOfTurn(transcript, turnId)));
  const deleted = useMemo(() => filesOf(changes), [changes]);
  const files = [...deleted.keys()];
  const [asking, setAsking] = useState(false);
  const [limit, setLimit] = useState(replaced ? 0 : FIRST);
  const shown = files.slice(0, limit);
  return (
    <div className="my-2 divide-y rounded-xl border">
      <div className="flex items-center gap-1.5 py-0.5 pr-1 pl-3 text-muted">
        <FileCheck2 />
        {replaced ? 'A replaced turn' : 'This turn'} changed {plural(files.length, 'file')}
        <Button variant="quiet" icon={Undo2} className="ml-auto" onClick={() => setAsking(true)}>
          Undo turn
        </Button>
      </div>
      {changes.some((change) => 'unverified' in change && change.unverified) && (
        <p className="flex items-center gap-1.5 px-3 py-1.5 text-xs text-warn">
          <ShieldAlert />
          Includes work that landed unverified
        </p>
      )}
      {shown.length > 0 && (
        <ul aria-label="Files of this turn" className="py-0.5">
          {shown.map((path) => (
            <FileRow key={path} path={path} deleted={deleted.get(path) === true} />
          ))}
        </ul>
      )}
      {!replaced && files.length > limit && (
        <div className="p-0.5">
          <Button variant="quiet" onClick={() => setLimit(limit + MORE)}>
            Show {Math.min(MORE, files.length - limit)} more
          </Button>
        </div>
      )}
      {asking && (
        <Confirm
          title="Undo this turn?"
          action="Undo turn"
          onConfirm={() => act('turn.undo', { ...here(), turnId })}
          onClose={() => setAsking(false)}
        >
          <p>What the agents did to these files is reversed. Your own edits stay.</p>
          <Output label="Files">{files.join('\n')}</Output>
        </Confirm>
      )}
    </div>
  );
}
