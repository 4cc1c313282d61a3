import { Folder, GitBranch, LoaderCircle, type LucideIcon } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import { suggestBranchName } from '../../src-shared/branch-names';
import type { ConversationEntry } from '../../src-shared/conversations';
import { listSome, plural } from '../../src-shared/text';
import { useRequest } from '../app/use-request';
import { useDraft } from '../composer/drafts';
import { focusMessageBox } from '../composer/message-box';
import { Button } from '../ui/button';
import { Modal } from '../ui/modal';
import { Notice } from '../ui/notice';
import { useWindowFocus } from '../ui/use-window-focus';
import { cancelStart, type Choice, choose, useChoices, useStarts } from './choice-store';

/** Lets a new chat choose between the user's folder and a branch of its own. */
export function BranchChoice({ entry }: { entry: ConversationEntry }): ReactNode {
  const choice = useChoices((choices) => choices[entry.id]);
  const group = useId();
  const option = (Icon: LucideIcon, label: string, isBranch: boolean): ReactNode => (
    <label className="relative flex h-7 items-center gap-1.5 rounded-md px-3 text-muted outline-accent hover:text-ink has-checked:bg-raised has-checked:font-medium has-checked:text-ink has-checked:shadow-xs has-checked:ring-1 has-checked:ring-edge has-focus-visible:outline-2">
      <input
        type="radio"
        name={group}
        checked={isBranch === (choice !== undefined)}
        onChange={() => choose(entry.id, isBranch ? {} : null)}
        className="absolute inset-0 size-full opacity-0"
      />
      <Icon />
      {label}
    </label>
  );
  return (
    <>
      <div role="radiogroup" aria-label="Where to work" className="mt-4 flex gap-0.5 rounded-lg border bg-sunken p-0.5">
        {option(Folder, 'This folder', false)}
        {option(GitBranch, 'A new branch', true)}
      </div>
      {choice && <BranchForm entry={entry} choice={choice} />}
    </>
  );
}

function BranchForm({ entry, choice }: { entry: ConversationEntry; choice: Choice }): ReactNode {
  const conversationId = entry.id;
  const { text } = useDraft(conversationId);
  const start = useStarts((starts) => starts[conversationId]);
  const { value: offer, problem, reload } = useRequest('branch.offer', { conversationId }, entry.project);
  useWindowFocus(reload);
  const name = choice.name.trim();
  const suggested = text.trim() && suggestBranchName(text, offer?.taken);
  const exists = offer?.taken.includes(name) ?? false;
  const failure = start && 'problem' in start ? start.problem : problem;
  const uncommitted = exists ? [] : (offer?.uncommitted ?? []);

  return (
    <div className="mt-3 flex w-full flex-col gap-2.5 rounded-xl border p-3.5 text-left">
      <label className="flex items-center gap-3">
        <span className="caption shrink-0">Branch name</span>
        <input
          value={choice.name}
          placeholder={suggested || 'Named after your first message'}
          // A suggestion becomes text that can be edited when the user goes to it.
          onFocus={() => suggested && !choice.name && choose(conversationId, { name: suggested })}
          spellCheck={false}
          maxLength={200}
          onChange={({ target }) => choose(conversationId, { name: target.value, mayExist: false })}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || event.nativeEvent.isComposing) return;
            event.preventDefault();
            focusMessageBox();
          }}
          className="field flex-1 font-mono text-xs"
        />
      </label>
      {offer && !exists && (
        <p className="text-xs wrap-anywhere text-muted">
          It starts from {offer.current ?? 'the commit that you are on'} when you send, in a folder of its own with a
          copy of your dependencies. Your folder stays as it is.
        </p>
      )}
      {exists && (
        <Tick checked={choice.mayExist} onChange={(mayExist) => choose(conversationId, { mayExist })}>
          This branch exists. Work on it, from its last commit
        </Tick>
      )}
      {uncommitted.length > 0 && (
        <Tick
          checked={!choice.withoutUncommitted}
          onChange={(checked) => choose(conversationId, { withoutUncommitted: !checked })}
        >
          Start with a copy of my {plural(uncommitted.length, 'uncommitted file')}
          <span className="block truncate text-muted">{listSome(uncommitted, 3)}</span>
        </Tick>
      )}
      {failure && <Notice tone="bad">{failure.message}</Notice>}
      {start && 'name' in start && <Starting conversationId={conversationId} name={start.name} />}
    </div>
  );
}

interface TickProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children: ReactNode;
}

function Tick({ checked, onChange, children }: TickProps): ReactNode {
  return (
    <label className="flex items-start gap-2 text-xs">
      <input type="checkbox" checked={checked} onChange={({ target }) => onChange(target.checked)} className="mt-0.5" />
      <span className="min-w-0">{children}</span>
    </label>
  );
}

/** The message stays in its box until the branch is there, so it is covered meanwhile. */
function Starting({ conversationId, name }: { conversationId: string; name: string }): ReactNode {
  const stop = (): void => cancelStart(conversationId);
  return (
    <Modal title={`Starting ${name}`} onClose={stop} className="w-md">
      <div className="flex items-center gap-2.5 px-5 py-4">
        <LoaderCircle className="text-accent motion-safe:animate-spin" />
        <p role="status" className="flex-1">
          Checking it out, and copying your dependencies…
        </p>
        <Button large onClick={stop}>
          Cancel
        </Button>
      </div>
    </Modal>
  );
}
