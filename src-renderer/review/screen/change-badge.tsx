import { Check, Layers, PenLine } from 'lucide-react';
import type { ReactNode } from 'react';
import { plural } from '../../../src-shared/text';
import { LandingBadge } from '../landing-badge';
import type { ShownChange } from './shown';

export function ChangeBadge({ change: { id, kind, run, work } }: { change: ShownChange }): ReactNode {
  if (run?.id === id)
    return <LandingBadge run={run} ofDiscarded={kind === 'given_up' && run.landing.followUpDiscarded} />;
  const subagents = new Set(work.flatMap(({ runId }) => runId ?? [])).size;
  const authors = [work.some(({ runId }) => !runId) && 'main agent', subagents > 0 && plural(subagents, 'subagent')];
  const [Icon, words] = run
    ? [Check, 'Landed earlier']
    : kind === 'edits'
      ? [PenLine, "Main agent's edits"]
      : [Layers, `By ${authors.filter(Boolean).join(', ')}`];
  return (
    <span className={`flex shrink-0 items-center gap-1 text-xs font-medium ${run ? 'text-good' : 'text-muted'}`}>
      <Icon />
      {words}
    </span>
  );
}
