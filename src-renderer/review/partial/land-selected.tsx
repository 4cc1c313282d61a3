import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Request } from '../../../src-shared/ipc';
import type { Run } from '../../../src-shared/log/runs';
import { here } from '../../app/app-store';
import { act } from '../../app/bridge';
import { Button, IconButton } from '../../ui/button';
import { keepPlace } from '../keep-place';
import { clearSelection, useTicks } from './selection-store';
import { describeTicks, selectedFiles, type Ticks } from './ticks';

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
      <span role="status" className="text-xs whitespace-nowrap text-muted">
        {describeTicks(ticks)}
      </span>
      <IconButton
        icon={X}
        label="Clear selection"
        onClick={(event) => {
          keepPlace(event);
          clearSelection(run.id);
        }}
      />
    </div>
  );
}
