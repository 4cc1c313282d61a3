import type { ReactNode } from 'react';
import type { Run } from '../../src-shared/log/runs';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { Button } from '../ui/button';

export function LandTogetherButton({ runs }: { runs: readonly Run[] }): ReactNode {
  return (
    <Button
      title="Verifies them as one change, and lands them all if that passes"
      disabled={runs.some(({ activity }) => activity !== null)}
      onClick={() => act('landing.land', { ...here(), runIds: runs.map(({ id }) => id), together: true })}
    >
      Land together
    </Button>
  );
}
