import { ArrowUpFromLine, GitPullRequestArrow } from 'lucide-react';
import type { ReactNode } from 'react';
import { shortId } from '../../src-shared/commits';
import type { EventOf } from '../../src-shared/log/events';
import { act } from '../app/bridge';
import { Button } from '../ui/button';
import { CopyButton } from '../ui/copy-button';

const LINE = 'flex min-h-7 items-center gap-1.5 text-muted';

/** Shows a push or the opening of a pull request in the chat. */
export function ShippingMark({ event }: { event: EventOf<'pushed' | 'pull_request_opened'> }): ReactNode {
  if (event.type === 'pushed') {
    return (
      <p className={LINE}>
        <ArrowUpFromLine />
        <span className="truncate">
          Pushed {shortId(event.commit)} to {event.head} on {event.remote}
        </span>
      </p>
    );
  }
  const { url, number, title, body } = event.pullRequest;
  const opened = event.existed
    ? `Pull request #${number} was open already, and keeps its title and description`
    : `Opened pull request #${number}: ${title}`;
  return (
    <p className={LINE}>
      <GitPullRequestArrow />
      <span className="truncate">
        {number === null ? `Opened the forge's page for the pull request: ${title}` : opened}
      </span>
      <Button variant="quiet" onClick={() => act('app.openLink', { url })}>
        Open
      </Button>
      {(number === null || event.existed) && <CopyButton label="Copy the description" text={body} />}
    </p>
  );
}
