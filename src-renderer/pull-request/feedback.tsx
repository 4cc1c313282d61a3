import { Check as Tick, CircleCheck, CircleMinus, CircleX, Clock, ExternalLink, MessageSquare } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Check, PullRequestStatus, Remark } from '../../src-shared/commands/pull-requests';
import { act } from '../app/bridge';
import { useTranscript } from '../conversation/conversation-store';
import { Button, IconButton } from '../ui/button';

export const CHECK_LOOKS = {
  failed: { icon: CircleX, className: 'text-bad' },
  running: { icon: Clock, className: 'text-warn' },
  passed: { icon: CircleCheck, className: 'text-good' },
  skipped: { icon: CircleMinus, className: 'text-muted' },
};
const VERDICTS = { approved: 'Approved', changes_requested: 'Asked for changes' };

interface Props {
  conversationId: string;
  status: PullRequestStatus;
  /** This is called when something could not be handed over, which may mean that the forge has moved on. */
  onStale: () => unknown;
}

/** Lists a pull request's checks and comments, with what needs doing first. */
export function Feedback({ conversationId, status: { checks, remarks }, onStale }: Props): ReactNode {
  async function hand(feedbackId: string): Promise<void> {
    if (!(await act('pullRequest.hand', { conversationId, feedbackId })).ok) onStale();
  }
  const rowsOf = (...states: Check['state'][]): ReactNode[] =>
    states
      .flatMap((wanted) => checks.filter(({ state }) => state === wanted))
      .map((check) => <CheckRow key={check.id} check={check} onHand={hand} />);

  if (checks.length + remarks.length === 0) return <p className="px-3 py-2 text-muted">No checks or comments yet.</p>;
  return (
    <ul className="divide-y">
      {rowsOf('failed')}
      {remarks.map((remark) => (
        <RemarkRow key={remark.id} remark={remark} onHand={hand} />
      ))}
      {rowsOf('running', 'passed', 'skipped')}
    </ul>
  );
}

type OnHand = (feedbackId: string) => Promise<void>;

function CheckRow({ check: { id, name, state, detail, url }, onHand }: { check: Check; onHand: OnHand }): ReactNode {
  const { icon: Icon, className } = CHECK_LOOKS[state];
  return (
    <li aria-label={name} className="flex min-h-9 items-center gap-2 pr-1 pl-3">
      <Icon className={className} />
      <span className="truncate font-medium">{name}</span>
      <span className="flex-1 whitespace-nowrap text-muted first-letter:uppercase">{detail}</span>
      <Actions id={id} url={url} onHand={state === 'failed' ? onHand : null} />
    </li>
  );
}

function RemarkRow({ remark, onHand }: { remark: Remark; onHand: OnHand }): ReactNode {
  const { id, url, place, verdict, messages } = remark;
  const said = messages.filter(({ text }) => text.trim());
  const where = place && `${place.path}${place.line ? `:${place.line}` : ''}${place.isOutdated ? ' (outdated)' : ''}`;
  return (
    <li aria-label={`Comment by ${messages[0]?.author}`} className="pr-1 pl-3">
      <div className="flex min-h-9 items-center gap-2">
        <MessageSquare className="text-muted" />
        <span className="font-medium">{messages[0]?.author}</span>
        <span className="flex-1 truncate text-muted">{verdict ? VERDICTS[verdict] : where}</span>
        <Actions id={id} url={url} onHand={said.length > 0 ? onHand : null} />
      </div>
      {said.map(({ author, text }, index) => (
        <p key={index} title={text} className="mr-2 mb-2 ml-5.5 line-clamp-6 text-sm wrap-anywhere whitespace-pre-line">
          {index > 0 && <span className="font-medium">{author}: </span>}
          {text}
        </p>
      ))}
    </li>
  );
}

function Actions({ id, url, onHand }: { id: string; url: string | null; onHand: OnHand | null }): ReactNode {
  const isHanded = useTranscript(({ shipping }) =>
    shipping.some((event) => event.type === 'feedback_handed' && event.feedbackId === id),
  );
  return (
    <>
      {isHanded && (
        <span className="flex shrink-0 items-center gap-1 text-muted">
          <Tick />
          Handed over
        </span>
      )}
      {onHand && (
        <Button variant={isHanded ? 'quiet' : 'plain'} data-acts-on={id} onClick={() => onHand(id)}>
          {isHanded ? 'Again' : 'Hand it to the agent'}
        </Button>
      )}
      {url && <IconButton icon={ExternalLink} label="Open its page" onClick={() => act('app.openLink', { url })} />}
    </>
  );
}
