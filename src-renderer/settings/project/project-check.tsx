import { CircleCheck, CircleX, LoaderCircle } from 'lucide-react';
import { type ReactNode, useEffect, useRef } from 'react';
import type { ConversationEntry, Difference, ProjectCheck } from '../../../src-shared/conversations';
import { act } from '../../app/bridge';
import { Button } from '../../ui/button';
import { CodeSpans } from '../../ui/code-spans';
import { Fold } from '../../ui/fold';
import { Output } from '../../ui/output';
import { ActionRow } from '../layout';
import { saveSetting } from '../settings-store';
import { startCheck, useChecks } from './check-store';

export function ProjectCheckRow({ entry }: { entry: ConversationEntry }): ReactNode {
  const state = useChecks((checks) => checks[entry.id]);
  const row = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (state) row.current?.scrollIntoView({ block: 'nearest' });
  }, [state]);

  return (
    <div ref={row} role="group" aria-label="Project check">
      <ActionRow
        label="Check"
        help="Runs both commands in a fresh workspace, as verify does. Your files are not touched."
      >
        {state === 'running' ? (
          <Button onClick={() => void act('project.stopCheck', { conversationId: entry.id })}>Stop the check</Button>
        ) : (
          <Button onClick={() => void startCheck()}>Check this project</Button>
        )}
      </ActionRow>
      <div role="status" className="mt-2 flex gap-2 empty:hidden">
        {state === 'running' && (
          <>
            <LoaderCircle className="mt-0.75 text-accent motion-safe:animate-spin" />
            Checking. It goes on if you close Settings.
          </>
        )}
        {state === 'stopped' && <span className="text-muted">The check was stopped.</span>}
        {typeof state === 'object' && (
          <>
            {state.ok ? <CircleCheck className="mt-0.75 text-good" /> : <CircleX className="mt-0.75 text-bad" />}
            <p className="min-w-0 wrap-anywhere">
              <CodeSpans text={state.summary} />
            </p>
          </>
        )}
      </div>
      {typeof state === 'object' && <Findings entry={entry} check={state} />}
    </div>
  );
}

function Findings({ entry, check }: { entry: ConversationEntry; check: ProjectCheck }): ReactNode {
  async function cure({ include, setup }: Difference): Promise<void> {
    const done = await (include
      ? act('project.include', { conversationId: entry.id, paths: include })
      : saveSetting(['projects', entry.project, 'setupCommand'], setup));
    if (done.ok) void startCheck();
  }

  return (
    <div className="mt-1.5 flex flex-col gap-1.5 empty:hidden">
      {check.differences.length > 0 && (
        <ul aria-label="What differs from your checkout" className="divide-y rounded-lg border bg-sunken">
          {check.differences.map((difference) => (
            <li key={difference.message} className="flex items-center gap-3 px-3 py-2 text-xs">
              <span className="min-w-0 flex-1 wrap-anywhere">
                <CodeSpans text={difference.message} />
              </span>
              {(difference.include ?? difference.setup) && (
                <Button onClick={() => cure(difference)}>
                  {difference.include ? 'Include and check again' : 'Use it and check again'}
                </Button>
              )}
            </li>
          ))}
        </ul>
      )}
      {check.output && (
        <Fold id={`check-${entry.id}-${check.ok}`} startsOpen={!check.ok} summary="Output">
          <Output label="Output of the check" follow>
            {check.output}
          </Output>
        </Fold>
      )}
    </div>
  );
}
