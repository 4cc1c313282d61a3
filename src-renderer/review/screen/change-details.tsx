import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { isActive, type Run } from '../../../src-shared/log/runs';
import { oneLine } from '../../../src-shared/text';
import { Evidence } from '../../delegation/card/evidence';
import { Markdown } from '../../markdown/markdown';
import { EditsNote } from '../../tryout/edits-note';
import { Notice } from '../../ui/notice';
import { Output } from '../../ui/output';
import { ConvoyLine } from '../convoy-line';
import { LandingNotes } from '../landing-notes';
import type { ListedChange } from './changes/changes-of';
import { CONCERNS } from './changes/concerns';
import { toggleLayout, useLayout } from './layout-store';

/** Says why a change needs a look, and what its author reports. It scrolls away with the files. */
export function ChangeDetails({ change, children }: { change: ListedChange; children: ReactNode }): ReactNode {
  const { run, concerns } = change;
  const reasons = concerns.filter(({ why }) => why !== undefined);
  const isLatest = run?.id === change.id;
  return (
    <div className="@container flex flex-col gap-2 px-4 py-3 empty:hidden">
      {isLatest && <ConvoyLine run={run} />}
      {isLatest && <LandingNotes run={run} />}
      {reasons.length > 0 && (
        <Notice tone="warn">
          {reasons.map(({ kind, why }) => (
            <p key={kind}>
              <span className="font-medium">{CONCERNS[kind]}.</span> {why}
            </p>
          ))}
        </Notice>
      )}
      {isLatest && <EditsNote run={run} />}
      {run && !isActive(run) && <Report run={run} />}
      {children}
    </div>
  );
}

function Report({ run }: { run: Run }): ReactNode {
  const isOpen = useLayout((layout) => layout.showsDetails);
  return (
    <div>
      <button
        type="button"
        aria-expanded={isOpen}
        aria-label="Summary and evidence"
        data-repeatable
        onClick={() => toggleLayout('showsDetails')}
        className="flex w-full items-center gap-1.5 rounded text-left text-muted hover:text-ink"
      >
        <ChevronRight className={isOpen ? 'rotate-90' : ''} />
        <span className="shrink-0 text-xs font-medium">Summary and evidence</span>
        {!isOpen && (
          <span className="truncate text-xs">{oneLine(run.summary.replaceAll(/\*\*|`|^#+ /gm, ''), 200)}</span>
        )}
      </button>
      {isOpen && (
        <div
          role="group"
          aria-label="Report"
          tabIndex={0}
          className="mt-1.5 max-h-[30vh] overflow-y-auto grid gap-x-8 gap-y-2 pl-5 @3xl:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]"
        >
          <div className="min-w-0">
            {run.outputSchema ? (
              <Output label="Summary">{run.summary}</Output>
            ) : (
              <Markdown text={run.summary || 'It gave no summary.'} />
            )}
          </div>
          <Evidence run={run} listsFiles={false} />
        </div>
      )}
    </div>
  );
}
