import { Plus, RotateCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { AgentCheck } from '../../../src-shared/commands/outside';
import { useRequest } from '../../app/use-request';
import { ActionRow } from '../../settings/layout';
import { useSettings } from '../../settings/settings-store';
import { Button } from '../../ui/button';
import { Fold } from '../../ui/fold';
import { Notice } from '../../ui/notice';
import { AgentEditor } from './agent-editor';
import { AgentRow, type Outcome } from './agent-row';
import { CommandLine } from './command-line';

export const OUTSIDE_ABOUT =
  "Muster starts a program that you installed and signed in to. It promises nothing about subscriptions, which go by the maker's terms.";

const either = (names: string[]): string => new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(names);

interface Props {
  /** With this, as on the first launch, each agent has a button to use it. */
  onUse?: (id: string) => void;
  /** Called after a check, which may have found other models. */
  onChecked?: () => void;
}

/** The rows of a card that offers outside agents. */
export function OutsideAgents({ onUse, onChecked }: Props): ReactNode {
  const providers = useSettings(({ file }) => file?.settings.providers);
  const offers = useRequest('outside.list', {}, providers);
  // An agent that is new or renamed has no row yet when its check ends, so the outcomes are kept here.
  const [outcomes, setOutcomes] = useState<ReadonlyMap<string, Outcome | undefined>>(new Map());
  const [isAdding, setIsAdding] = useState(false);
  const [looks, setLooks] = useState(0);
  const present = offers.value?.filter(({ state }) => state !== 'missing') ?? [];
  const missing = offers.value?.filter(({ state }) => state === 'missing') ?? [];

  function note(id: string, outcome?: Outcome): void {
    setOutcomes((all) => new Map(all).set(id, outcome));
    if (outcome?.ok) onChecked?.();
  }

  function added(id: string, check: AgentCheck): void {
    setIsAdding(false);
    note(id, { ok: true, value: check });
  }

  function lookAgain(): void {
    offers.reload();
    setLooks(looks + 1);
  }

  if (offers.problem)
    return (
      <div>
        <Notice tone="bad">{offers.problem.message}</Notice>
      </div>
    );
  return (
    <>
      {present.map((offer) => (
        <AgentRow key={offer.id} offer={offer} outcome={outcomes.get(offer.id)} onOutcome={note} onUse={onUse} />
      ))}
      {missing.length > 0 && (
        <div className="py-1.5!">
          <Fold id="missing-agents" summary={`Install ${either(missing.map(({ name }) => name))}`}>
            <div className="flex flex-col gap-2 pt-1 pb-1.5">
              <p className="text-xs text-muted">
                Claude Code and Codex are started through an adapter. You need it even if you have them already.
              </p>
              {missing.map(({ id, name, install }) => (
                <div key={id} className="grid grid-cols-[6rem_minmax(0,1fr)] items-center gap-2">
                  <span className="font-medium">{name}</span>
                  <CommandLine command={install ?? ''} label={`Copy the command that installs ${name}`} />
                </div>
              ))}
              <div className="flex items-center justify-between gap-4">
                <p role="status" className="text-xs text-muted">
                  {looks > 0
                    ? 'These are still not on your PATH. If your PATH has changed, restart Muster.'
                    : 'Run a command in your own terminal, then look again.'}
                </p>
                <Button icon={RotateCw} onClick={lookAgain}>
                  Look again
                </Button>
              </div>
            </div>
          </Fold>
        </div>
      )}
      {offers.value &&
        (isAdding ? (
          <div>
            <AgentEditor id={null} onSaved={added} onCancel={() => setIsAdding(false)} />
          </div>
        ) : (
          <ActionRow label="Another agent" help="Any program that speaks the Agent Client Protocol.">
            <Button icon={Plus} onClick={() => setIsAdding(true)}>
              Add an agent
            </Button>
          </ActionRow>
        ))}
    </>
  );
}
