import { Maximize2 } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { create } from 'zustand';
import { useShallow } from 'zustand/react/shallow';
import { isPartial } from '../../src-shared/log/deliberations';
import { PHASES } from '../../src-shared/log/phases';
import { oneLine } from '../../src-shared/text';
import { STRATEGIES } from '../composer/pickers/strategies';
import { useTranscript } from '../conversation/conversation-store';
import { IconButton } from '../ui/button';
import { Modal } from '../ui/modal';
import { useIsReading } from '../ui/reading/use-is-reading';
import { useFollowEnd } from '../ui/use-follow-end';
import { AddPoint } from './add-point';
import type { DeliberationItem } from './fold-deliberation';
import { EarlierAnswer, Outcome } from './outcome';
import { PhaseBar } from './phase-bar';
import { PhaseColumns } from './phase-columns';
import { currentPhase, phasesOf } from './phases';

/** Holds the phase that the user picked in each deliberation, because a block unmounts when it leaves the screen. */
const usePicked = create<Record<string, string | null>>(() => ({}));

/** Shows a deliberation in the chat, one phase at a time. Its larger view shows all the phases in order. */
export function DeliberationBlock({ item }: { item: DeliberationItem }): ReactNode {
  const runs = useTranscript(
    useShallow(({ runs }) => [...runs.values()].filter(({ role }) => role?.deliberationId === item.id)),
  );
  const picked = usePicked((all) => all[item.id] ?? null);
  const [large, setLarge] = useState(false);

  const { name, icon: Icon } = STRATEGIES[item.strategy];
  const phases = phasesOf(item, runs);
  const answer = item.ended && item.answer;
  // The block moves on to the next phase by itself, unless the user is reading the one that it shows.
  const columns = useRef<HTMLDivElement>(null);
  const reading = useIsReading(columns, true);
  const current = item.ended ? null : currentPhase(phases)?.title;
  const [followed, setFollowed] = useState(current);
  if (!reading && followed !== current) setFollowed(current);

  const said = phases
    .map((phase) =>
      phase.title === PHASES.answer && answer !== null && followed !== phase.title ? { ...phase, runs: [] } : phase,
    )
    .filter((phase) => phase.runs.length + phase.points.length > 0);
  const focus = picked ?? followed;
  const shown = focus === null && answer === null ? said : said.filter(({ title }) => title === focus);
  const title = `${name}: ${oneLine(item.question, 120)}`;
  const addPoint = item.strategy === 'debate' && <AddPoint item={item} phases={phases} />;
  const outcome = item.ended && <Outcome ended={item.ended} answer={answer} runs={runs} />;
  const earlier = !item.ended && item.answer !== null && <EarlierAnswer text={item.answer} />;

  return (
    <div className="py-2">
      <div role="group" aria-label={title} className="divide-y overflow-hidden rounded-xl border bg-raised">
        <div className="flex h-9 items-center gap-2 bg-sunken pr-1 pl-3">
          <Icon className="text-muted" />
          <span className="font-medium">{name}</span>
          <span title={item.question} className="flex-1 truncate text-muted">
            {oneLine(item.question, 200)}
          </span>
          <span role="status" className="shrink-0 text-xs text-muted">
            {statusOf(item)}
          </span>
          <IconButton icon={Maximize2} label="Open larger" onClick={() => setLarge(true)} />
        </div>
        {phases.length > 0 && (
          <PhaseBar
            phases={phases}
            shown={focus ?? null}
            onPick={(next) => usePicked.setState({ [item.id]: next === picked ? null : next })}
          />
        )}
        {answer === null && outcome}
        <div ref={columns} className="divide-y empty:hidden">
          {shown.map((phase) => (
            <PhaseColumns key={phase.title} phase={phase} titled={shown.length > 1} paused={large} />
          ))}
        </div>
        {addPoint}
        {answer !== null && outcome}
        {earlier}
      </div>
      {large && (
        <Modal title={title} onClose={() => setLarge(false)} className="h-screen w-400">
          <AllPhases follow={!item.ended}>
            {said.map((phase) => (
              <PhaseColumns key={phase.title} phase={phase} titled large />
            ))}
            <div className="mx-auto max-w-3xl">{outcome ?? earlier}</div>
          </AllPhases>
          <div className="border-t empty:hidden">{addPoint}</div>
        </Modal>
      )}
    </div>
  );
}

function AllPhases({ follow, children }: { follow: boolean; children: ReactNode }): ReactNode {
  const { scroller, content } = useFollowEnd(follow);
  return (
    <div ref={scroller} role="group" aria-label="All phases" tabIndex={0} className="min-h-0 flex-1 overflow-y-auto">
      <div ref={content} className="divide-y">
        {children}
      </div>
    </div>
  );
}

function statusOf({ ended, answer }: DeliberationItem): string {
  if (!ended) return 'Under way';
  if (answer === null) return 'No answer';
  return isPartial(ended) ? 'Partial' : 'Answered';
}
