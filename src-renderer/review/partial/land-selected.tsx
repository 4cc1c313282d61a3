import { X } from 'lucide-react';
import type { MouseEvent, ReactNode } from 'react';
import type { Request } from '../../../src-shared/ipc';
import type { Run } from '../../../src-shared/log/runs';
import { here } from '../../app/app-store';
import { act } from '../../app/bridge';
import { Button, IconButton } from '../../ui/button';
import { keepPlace } from '../keep-place';
import { clearSelection, useTicks } from './selection-store';
import { describeTicks, selectedFiles } from './ticks';

/** Lands a part. If it does not land, the ticks stay, so that the user can add to them and try again. */
export async function landSelection(
  event: MouseEvent,
  request: Omit<Request<'landing.landSelected'>, 'conversationId'>,
): Promise<void> {
  keepPlace(event);
  const result = await act('landing.landSelected', { ...here(), ...request });
  if (result.ok && result.value.hasLanded) clearSelection(request.runId);
}

export function LandSelected({ run }: { run: Run }): ReactNode {
  const ticks = useTicks(run, (all) => all);
  if (ticks.size === 0 || !run.change) return null;
  const selection = { change: { base: run.change.base, result: run.change.result }, files: selectedFiles(ticks) };
  return (
    <div className="flex items-center gap-1.5">
      <Button
        variant="primary"
        title="Verifies and lands only what you have selected. The rest stays pending."
        disabled={run.activity !== null}
        onClick={(event) => landSelection(event, { runId: run.id, selection })}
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
