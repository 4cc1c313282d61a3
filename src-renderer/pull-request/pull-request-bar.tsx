import { ChevronUp, ExternalLink, GitPullRequestArrow, RefreshCw } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useState } from 'react';
import type { PullRequestStatus } from '../../src-shared/commands/pull-requests';
import type { PullRequest } from '../../src-shared/log/pull-requests';
import { plural } from '../../src-shared/text';
import { act } from '../app/bridge';
import { ProblemNotice } from '../app/problem-notice';
import { Button, IconButton } from '../ui/button';
import { useWindowFocus } from '../ui/use-window-focus';
import { CHECK_LOOKS, Feedback } from './feedback';
import { useLatest } from './pull-request-store';
import { refreshStatus, useStatuses } from './status-store';

const WHILE_RUNNING_MS = 15_000;
const WHILE_OPEN_MS = 60_000;
const STATE_WORDS = { open: 'Open', draft: 'Draft', merged: 'Merged', closed: 'Closed' };

/** Shows, above the composer, how the conversation's pull request is doing on the forge. */
export function PullRequestBar({ conversationId }: { conversationId: string }): ReactNode {
  const pullRequest = useLatest('pull_request_opened')?.pullRequest;
  return pullRequest?.number ? <Bar key={pullRequest.url} {...{ conversationId, pullRequest }} /> : null;
}

function Bar({ conversationId, pullRequest }: { conversationId: string; pullRequest: PullRequest }): ReactNode {
  const { url, number } = pullRequest;
  const { status, problem } = useStatuses((all) => all[url]) ?? {};
  const [isOpen, setOpen] = useState(false);
  const lastPush = useLatest('pushed')?.seq;
  const refresh = useCallback(() => refreshStatus(conversationId, url), [conversationId, url]);
  const hasEnded = status?.state === 'merged' || status?.state === 'closed';
  const every = status?.checks.some(({ state }) => state === 'running') ? WHILE_RUNNING_MS : WHILE_OPEN_MS;

  useWindowFocus(() => void refresh());
  useEffect(() => void refresh(), [refresh, lastPush]);
  useEffect(() => {
    if (hasEnded) return;
    const timer = setInterval(() => document.hidden || void refresh(), every);
    return () => clearInterval(timer);
  }, [refresh, every, hasEnded]);

  return (
    <section aria-label="Pull request" className="flex min-h-9 flex-col overflow-hidden rounded-xl border text-xs">
      <div className="flex h-8.5 shrink-0 items-center gap-2 pr-1 pl-3">
        <GitPullRequestArrow className="text-accent" />
        <span className="shrink-0 font-medium">#{number}</span>
        <span className="min-w-0 flex-1 truncate">{status?.title ?? pullRequest.title}</span>
        <Button variant="quiet" aria-expanded={isOpen} data-repeatable onClick={() => setOpen(!isOpen)}>
          {problem ? 'Could not be read' : status ? <Summary status={status} /> : 'Reading…'}
          <ChevronUp className={isOpen ? 'rotate-180' : ''} />
        </Button>
        <span className="flex">
          <IconButton icon={RefreshCw} label="Refresh" onClick={refresh} />
          <IconButton icon={ExternalLink} label="Open on the forge" onClick={() => act('app.openLink', { url })} />
        </span>
      </div>
      {isOpen && (
        <div className="max-h-[40vh] min-h-0 overflow-y-auto border-t">
          {problem && (
            <div className="p-2">
              <ProblemNotice tone="warn" problem={problem} />
            </div>
          )}
          {status && <Feedback conversationId={conversationId} status={status} onStale={refresh} />}
        </div>
      )}
    </section>
  );
}

function Summary({ status: { state, checks, remarks, hasConflicts } }: { status: PullRequestStatus }): ReactNode {
  const worst = (['failed', 'running', 'passed'] as const).find((each) => checks.some((check) => check.state === each));
  const count = checks.filter((check) => check.state === worst).length;
  const look = worst && CHECK_LOOKS[worst];
  const words = [
    state !== 'open' && STATE_WORDS[state],
    worst ? `${plural(count, 'check')} ${worst}` : 'No checks',
    remarks.length > 0 && plural(remarks.length, 'comment'),
    hasConflicts && 'Conflicts',
  ];
  return (
    <>
      {look && <look.icon className={look.className} />}
      {words.filter(Boolean).join(' · ')}
    </>
  );
}
