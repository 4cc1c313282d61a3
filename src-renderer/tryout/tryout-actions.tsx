import { ExternalLink, RefreshCw, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { listSome } from '../../src-shared/text';
import { FOLDER_TERMINAL, type TryoutView } from '../../src-shared/tryouts';
import { act } from '../app/bridge';
import { Button } from '../ui/button';
import { Confirm } from '../ui/modal';
import { hideDock, refreshTerminals, showTerminal, useTerminals } from './dock-store';

export interface TryoutProps {
  conversationId: string;
  tryout: TryoutView;
}

export function TryoutActions({ conversationId, tryout }: TryoutProps): ReactNode {
  const request = { conversationId, tryoutId: tryout.id };
  const { tryouts, runningIn } = useTerminals();
  const [unsaved, setUnsaved] = useState<string[]>([]);
  const [url] = tryout.addresses;

  async function close(force: boolean): Promise<void> {
    const closed = await act('tryout.close', { ...request, force });
    if (!closed.ok) return;
    if (closed.value.unsaved.length > 0) return setUnsaved(closed.value.unsaved);
    const next = tryouts.find(({ id }) => id !== tryout.id)?.id ?? (runningIn && FOLDER_TERMINAL);
    if (next) showTerminal(conversationId, next);
    else hideDock(conversationId);
    await refreshTerminals(conversationId);
  }

  return (
    <>
      {url && (
        <Button
          variant="primary"
          icon={ExternalLink}
          title={url}
          onClick={() => act('tryout.browse', { ...request, url })}
        >
          Open in browser
        </Button>
      )}
      <Button
        variant={tryout.isOutdated ? 'plain' : 'quiet'}
        icon={RefreshCw}
        title="Bring in the latest work, and your folder as it is now"
        onClick={() => act('tryout.update', request).then(() => refreshTerminals(conversationId))}
      >
        Update
      </Button>
      <Button
        variant="quiet"
        icon={X}
        title="Delete its folder. Your edits stay in the change."
        onClick={() => close(false)}
      >
        Close tryout
      </Button>
      {unsaved.length > 0 && (
        <Confirm
          title="Close this tryout?"
          action="Close and delete"
          onConfirm={() => close(true)}
          onClose={() => setUnsaved([])}
        >
          <p>These are part of no change, and will be deleted with the tryout's folder:</p>
          <p className="overflow-y-auto font-mono text-xs wrap-anywhere">{listSome(unsaved, 30)}</p>
          <p className="wrap-anywhere text-muted">To keep any, first copy it from {tryout.dir}.</p>
        </Confirm>
      )}
    </>
  );
}
