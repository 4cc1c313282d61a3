import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { isPartial } from '../../src-shared/log/deliberations';
import type { EventOf } from '../../src-shared/log/events';
import type { Run } from '../../src-shared/log/runs';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { Markdown } from '../markdown/markdown';
import { Button } from '../ui/button';
import { CopyButton } from '../ui/copy-button';
import { Notice } from '../ui/notice';

interface Props {
  ended: EventOf<'deliberation_ended'>;
  answer: string | null;
  runs: readonly Run[];
}

export function Outcome({ ended, answer, runs }: Props): ReactNode {
  const { deliberationId, missing, note } = ended;
  const phaseOf = (runId: string): string => {
    const role = runs.find(({ id }) => id === runId)?.role;
    return role ? ` (${role.phase}${role.round ? ` ${role.round}` : ''})` : '';
  };
  const retries = missing.map(({ role, runId }) => (
    <Button key={runId} icon={RefreshCw} onClick={() => act('deliberation.retry', { ...here(), runId })}>
      Retry {role}
      {missing.filter((other) => other.role === role).length > 1 && phaseOf(runId)}
    </Button>
  ));
  // A deliberation that ended between two phases, as at a limit, has no missing role to retry.
  const resume = isPartial(ended) && missing.length === 0 && (
    <Button icon={RefreshCw} onClick={() => act('deliberation.resume', { ...here(), deliberationId })}>
      Retry
    </Button>
  );

  return (
    <div role="group" aria-label="Outcome" className="flex flex-col gap-2 px-4 pt-2 pb-3">
      <div className="-mr-3 flex min-h-7 items-center justify-between">
        <h3 className="caption">
          {answer === null ? 'No answer was written' : isPartial(ended) ? 'Partial answer' : 'Answer'}
        </h3>
        {ended.answer && (
          <CopyButton text={ended.answer} label={answer === null ? 'Copy what was said' : 'Copy the answer'} />
        )}
      </div>
      {missing.length > 0 && (
        <Notice tone="warn" actions={retries}>
          {missing.map(({ role, runId, reason }) => (
            <p key={runId}>
              <span className="font-medium">{role}</span>
              {phaseOf(runId)} is missing: {reason}
            </p>
          ))}
        </Notice>
      )}
      {note && !missing.some(({ reason }) => reason === note) && (
        <Notice tone={resume ? 'warn' : 'info'} actions={resume}>
          {note}
        </Notice>
      )}
      {answer !== null && (
        <div className="text-base">
          <Markdown text={answer} />
        </div>
      )}
    </div>
  );
}

/** Shows the previous answer during a retry, because the main agent still has that answer. */
export function EarlierAnswer({ text }: { text: string }): ReactNode {
  return (
    <div role="group" aria-label="Earlier answer" className="flex flex-col gap-2 px-4 py-3 text-base">
      <h3 className="caption">Partial answer, until the retry brings a new one</h3>
      <Markdown text={text} />
    </div>
  );
}
