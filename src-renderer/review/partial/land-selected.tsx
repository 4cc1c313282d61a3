import { TriangleAlert, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Request } from '../../../src-shared/ipc';
import type { Run } from '../../../src-shared/log/runs';
import { describeSelected } from '../../../src-shared/log/selected-words';
import { here } from '../../app/app-store';
import { act } from '../../app/bridge';
import { Button, IconButton } from '../../ui/button';
import { keepPlace } from '../keep-place';
import { clearSelection, useTicks } from './selection-store';
import { describeTicks, selectedFiles, type Ticks } from './ticks';

const REFUSED = { pending: 'not landed', conflict: 'conflict', verify_failed: 'did not pass verify' };

/** Lands a part. If it does not land, the ticks stay, so that the user can add to them and try again. */
export async function landSelection(request: Omit<Request<'landing.landSelected'>, 'conversationId'>): Promise<void> {
  const result = await act('landing.landSelected', { ...here(), ...request });
  if (result.ok && result.value.hasLanded) clearSelection(request.runId);
}

export async function landTicks({ id, change }: Run, ticks: Ticks): Promise<void> {
  if (change) await landSelection({ runId: id, selection: { change, files: selectedFiles(ticks) } });
}

export function LandSelected({ run }: { run: Run }): ReactNode {
  const ticks = useTicks(run, (all) => all);
  if (ticks.size === 0) return null;
  // The notice of a part that did not land may be scrolled out of view, while this button is not.
  const { selected } = run.landing;
  const wasTried = run.activity === null && JSON.stringify(selected?.files) === JSON.stringify(selectedFiles(ticks));
  const refused = wasTried && selected && selected.state !== 'landed' ? REFUSED[selected.state] : undefined;
  return (
    <div className="flex items-center gap-1.5">
      <Button
        variant="primary"
        title="Verifies and lands only what you have selected. The rest stays pending."
        disabled={run.activity !== null}
        onClick={(event) => {
          keepPlace(event);
          return landTicks(run, ticks);
        }}
      >
        Land selected
      </Button>
      <span
        role="status"
        title={refused && selected && describeSelected(selected)}
        className={`flex items-center gap-1 text-xs whitespace-nowrap ${refused ? 'text-warn' : 'text-muted'}`}
      >
        {refused && <TriangleAlert />}
        {describeTicks(ticks)}
        {refused && `: ${refused}`}
      </span>
      <ClearButton run={run} />
    </div>
  );
}

/** Takes the place of Land, since someone who meant to land a part would otherwise land the whole. */
export function OutdatedSelection({ run }: { run: Run }): ReactNode {
  return (
    <div className="flex items-center gap-1.5">
      <span role="status" className="flex items-center gap-1 text-xs whitespace-nowrap text-warn">
        <TriangleAlert />
        The work has changed. Select again.
      </span>
      <ClearButton run={run} />
    </div>
  );
}

function ClearButton({ run }: { run: Run }): ReactNode {
  return (
    <IconButton
      icon={X}
      label="Clear selection"
      onClick={(event) => {
        keepPlace(event);
        clearSelection(run.id);
      }}
    />
  );
}
