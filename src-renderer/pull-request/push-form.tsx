import { type ReactNode, useEffect, useState } from 'react';
import type { PushPreview, PushRefusal } from '../../src-shared/commands/pull-requests';
import { act, call } from '../app/bridge';
import { closeScreens } from '../app/navigation';
import { closeOverlay } from '../app/overlay-store';
import { ProblemNotice } from '../app/problem-notice';
import { Button } from '../ui/button';
import { CodeSpans } from '../ui/code-spans';
import { Field, InputField } from '../ui/field';
import { Notice } from '../ui/notice';
import { Output } from '../ui/output';
import { useLatest, useWordings } from './pull-request-store';
import { forgetFailure, push, usePushes } from './push-store';
import { useStatuses } from './status-store';
import { WhatIsPushed } from './what-is-pushed';
import { WordingFields } from './wording-fields';

interface Props {
  conversationId: string;
  preview: PushPreview;
  onRemote: (remote: string) => void;
}

export function PushForm({ conversationId, preview, onRemote }: Props): ReactNode {
  const { branch, remote, commit, remotes, way } = preview;
  const { request, failure } = usePushes((all) => all[conversationId]) ?? {};
  const [head, setHead] = useState(request?.head ?? preview.head);
  const [base, setBase] = useState(request?.open?.base ?? preview.base);
  const [isDraft, setDraft] = useState(request?.open?.isDraft ?? false);
  const doing = request && !failure ? (request.open ? 'open' : 'push') : null;
  useEffect(() => () => forgetFailure(conversationId), [conversationId]);
  const wording = useWordings((all) => all[conversationId]);
  const known = useLatest('pull_request_opened')?.pullRequest;
  const hasEnded = useStatuses((all) => ['merged', 'closed'].includes(all[known?.url ?? '']?.status?.state ?? ''));
  const updates = !hasEnded && known?.remote === remote && known.head === head.trim() ? known.number : null;
  const mayOpen = way.kind !== 'none' && updates === null;
  const isOutdated = wording?.drafted !== undefined && wording.drafted.commit !== commit;
  const mayPropose = preview.count > 0 && !isOutdated && head.trim() && base.trim() && wording?.title.trim();

  function send(kind: 'push' | 'open'): void {
    const open = kind === 'open' && wording ? { title: wording.title, body: wording.body, base, isDraft } : undefined;
    void push({ conversationId, branch, remote, head, open });
  }

  const isBusy = doing !== null;
  return (
    <>
      <div className="flex min-h-0 flex-col gap-3 overflow-y-auto px-5 py-4 *:shrink-0">
        <WhatIsPushed conversationId={conversationId} preview={preview} />
        <div className="flex gap-2">
          {remotes.length > 1 && (
            <Field label="Remote">
              <select
                className="field"
                value={remote}
                disabled={isBusy}
                onChange={({ target }) => onRemote(target.value)}
              >
                {remotes.map((name) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            </Field>
          )}
          <InputField label={`Branch on ${remote}`} value={head} disabled={isBusy} onChange={setHead} />
          {mayOpen && <InputField label="Merge into" value={base} disabled={isBusy} onChange={setBase} />}
        </div>
        {mayOpen && preview.count > 0 && (
          <WordingFields key={commit} {...{ conversationId, remote, base, commit, isOutdated }} disabled={isBusy} />
        )}
        <p className="text-xs text-muted">
          <CodeSpans text={updates === null ? describeWay(preview) : `This updates pull request #${updates}.`} />
        </p>
      </div>
      {failure && (
        <div className="max-h-56 shrink-0 overflow-y-auto border-t px-5 py-3">
          {'cause' in failure ? <Refused {...{ conversationId, failure }} /> : <ProblemNotice problem={failure} />}
        </div>
      )}
      <div className="flex shrink-0 items-center justify-end gap-2 border-t px-5 py-3">
        {mayOpen && way.kind === 'gh' && (
          <label className="mr-auto flex items-center gap-2">
            <input type="checkbox" checked={isDraft} onChange={({ target }) => setDraft(target.checked)} />
            Open as a draft
          </label>
        )}
        <Button large onClick={() => (isBusy ? void call('pullRequest.cancel', { conversationId }) : closeOverlay())}>
          {isBusy ? 'Stop pushing' : 'Cancel'}
        </Button>
        <Button
          large
          variant={mayOpen ? 'plain' : 'primary'}
          busy={doing === 'push'}
          disabled={doing === 'open' || !head.trim()}
          onClick={() => send('push')}
        >
          {mayOpen ? 'Push only' : 'Push'}
        </Button>
        {mayOpen && (
          <Button
            large
            variant="primary"
            busy={doing === 'open'}
            disabled={doing === 'push' || !mayPropose}
            onClick={() => send('open')}
          >
            {way.kind === 'gh' ? 'Push and open pull request' : 'Push and open the page'}
          </Button>
        )}
      </div>
    </>
  );
}

function describeWay({ way, remote }: PushPreview): string {
  switch (way.kind) {
    case 'gh':
      return `The pull request opens in ${way.repository}, through \`gh\`.`;
    case 'page':
      return `You finish the pull request on ${way.host}, in your browser, and its checks will not show here. ${way.why}`;
    case 'none':
      return `${remote} is a folder, and has no pull requests.`;
  }
}

function Refused({ conversationId, failure }: { conversationId: string; failure: PushRefusal }): ReactNode {
  const { cause, message, output } = failure;

  async function handOver(): Promise<void> {
    const text = 'My pre-push hook failed. Its output is attached. Find the cause and fix it.';
    const uploads = [{ name: 'pre-push.txt', data: new TextEncoder().encode(output).toBase64() }];
    if (!(await act('conversation.send', { conversationId, text, strategy: 'chat', uploads })).ok) return;
    closeOverlay();
    closeScreens();
  }

  return (
    <div className="flex flex-col gap-2">
      <Notice
        tone="bad"
        actions={cause === 'hook' && output && <Button onClick={handOver}>Hand it to the agent</Button>}
      >
        <CodeSpans text={message} />
      </Notice>
      {output && <Output label="Output of git">{output}</Output>}
    </div>
  );
}
