import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { AgentCheck, AgentOffer } from '../../../src-shared/commands/outside';
import type { Result } from '../../../src-shared/ipc';
import { call } from '../../app/bridge';
import { ActionRow } from '../../settings/layout';
import { Button } from '../../ui/button';
import { CodeSpans } from '../../ui/code-spans';
import { ConfirmRemoval } from '../provider-uses';
import { AgentEditor } from './agent-editor';
import { CommandLine } from './command-line';

export type Outcome = Result<AgentCheck>;

const COLORS = { present: 'text-good', unknown: 'text-muted', missing: 'text-warn' };

interface Props {
  offer: AgentOffer;
  /** The result of the latest check. It is undefined before the first, and while one is under way. */
  outcome: Outcome | undefined;
  onOutcome: (id: string, outcome?: Outcome) => void;
  onUse?: (id: string) => void;
}

/** Shows an agent that is installed or added. Only a click starts it. */
export function AgentRow({ offer, outcome, onOutcome, onUse }: Props): ReactNode {
  const { id, name, program, state, signIn } = offer;
  const [doing, setDoing] = useState<'edit' | 'remove'>();
  const close = (): void => setDoing(undefined);
  const isAdded = state === 'added';
  const isSignedOut = outcome?.ok === true && outcome.value.signIn === 'missing';
  const action = onUse ? `Use ${name}` : isAdded ? 'Test' : `Add ${name}`;

  const status = useRef<HTMLParagraphElement>(null);
  // The form is far taller than the row that takes its place, which would be left out of sight.
  useEffect(() => {
    if (outcome) status.current?.parentElement?.scrollIntoView({ block: 'nearest' });
  }, [outcome]);

  async function connect(): Promise<void> {
    onOutcome(id);
    const result = await call('outside.connect', { id });
    onOutcome(id, result);
    if (result.ok && result.value.signIn !== 'missing') onUse?.(id);
  }

  function saved(savedId: string, check: AgentCheck): void {
    close();
    onOutcome(savedId, { ok: true, value: check });
  }

  return (
    <div role="group" aria-label={name} className="flex flex-col gap-1.5">
      <ActionRow label={name} help={isAdded ? `${id}/default · ${program}` : 'Installed on this computer'}>
        <Button variant={onUse || !isAdded ? 'primary' : 'plain'} onClick={connect}>
          {isSignedOut ? 'Check again' : action}
        </Button>
        {isAdded && (
          <>
            <Button aria-expanded={doing === 'edit'} disabled={doing === 'edit'} onClick={() => setDoing('edit')}>
              Edit
            </Button>
            <Button onClick={() => setDoing('remove')}>Remove</Button>
          </>
        )}
      </ActionRow>
      <p
        ref={status}
        role="status"
        className={`text-xs wrap-anywhere empty:hidden ${outcome?.ok ? COLORS[outcome.value.signIn] : 'text-bad'}`}
      >
        {outcome && <CodeSpans text={wordsOf(offer, outcome)} />}
      </p>
      {isSignedOut && signIn && <CommandLine command={signIn} label={`Copy the command that signs in to ${name}`} />}
      {doing === 'edit' && <AgentEditor id={id} onSaved={saved} onCancel={close} />}
      {doing === 'remove' && (
        <ConfirmRemoval
          provider={{ id, name, kind: 'acp' }}
          keyOnly={false}
          onRemoved={() => {
            close();
            onOutcome(id);
          }}
          onClose={close}
        />
      )}
    </div>
  );
}

function wordsOf({ name, signIn }: AgentOffer, outcome: Outcome): string {
  if (!outcome.ok) return outcome.problem.message;
  // The command is shown below, where it can be copied.
  if (outcome.value.signIn === 'missing' && signIn)
    return `${name} is not signed in. Run this in your own terminal, then check again.`;
  return outcome.value.detail;
}
