import { Grid3x3, RotateCw } from 'lucide-react';
import { type KeyboardEvent, memo, type MouseEvent, type ReactNode } from 'react';
import { hasFailed } from '../../src-shared/log/resuming';
import { oneLine } from '../../src-shared/text';
import { showCard, usePanel } from '../panel/panel-store';
import { ResumeButton } from './card/run-buttons';
import { type ShownState, shownState, STATE_WORDS } from './card/run-facts';
import { STATE_LOOKS, StateIcon } from './card/run-state';
import { GroupBox, type GroupProps } from './group-box';

export function FanOut({ card, ...group }: GroupProps): ReactNode {
  const { runs } = group;
  const expanded = usePanel((state) => state.expanded);
  const opened = runs.filter(({ id }) => expanded.has(id));
  const tabStop = opened[0] ?? runs[0];
  const failed = runs.filter(hasFailed).map(({ id }) => id);
  const retry = failed.length > 0 && (
    <ResumeButton icon={RotateCw} runIds={failed}>
      Retry failed
    </ResumeButton>
  );

  // One listener for the grid keeps each cell's props plain, so that only a cell that changes renders again.
  function open({ target }: MouseEvent): void {
    const id = target instanceof Element && target.closest('button')?.value;
    const openIds = opened.map((run) => run.id);
    if (id) showCard(id, openIds);
  }

  return (
    <GroupBox {...group} icon={Grid3x3} kind={`Fan-out of ${runs.length}`} action={retry}>
      <div
        role="toolbar"
        aria-label="Progress grid"
        onClick={open}
        onKeyDown={moveFocus}
        className="grid grid-cols-[repeat(auto-fill,minmax(1.5rem,1fr))] gap-0.5"
      >
        {runs.map((run) => (
          <Cell
            key={run.id}
            id={run.id}
            label={oneLine(run.item ?? '', 120)}
            state={shownState(run)}
            open={expanded.has(run.id)}
            tabStop={run === tabStop}
          />
        ))}
      </div>
      {opened.map(card)}
    </GroupBox>
  );
}

const Cell = memo(function Cell(props: {
  id: string;
  label: string;
  state: ShownState;
  open: boolean;
  tabStop: boolean;
}) {
  const name = `${props.label}: ${STATE_WORDS[props.state]}`;
  return (
    <button
      type="button"
      value={props.id}
      title={name}
      aria-label={name}
      aria-pressed={props.open}
      tabIndex={props.tabStop ? 0 : -1}
      className={`grid h-6 place-items-center contain-strict rounded inset-ring-edge hover:inset-ring aria-pressed:inset-ring-2 aria-pressed:inset-ring-accent ${STATE_LOOKS[props.state].wash}`}
    >
      <StateIcon state={props.state} still />
    </button>
  );
});

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const cells = [...event.currentTarget.querySelectorAll('button')];
  const columns = getComputedStyle(event.currentTarget).gridTemplateColumns.split(' ').length;
  const steps: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns };
  const step = steps[event.key];
  if (step === undefined) return;
  event.preventDefault();
  cells[cells.findIndex((cell) => cell === event.target) + step]?.focus();
}
