import type { ReactNode } from 'react';
import type { Result } from '../../src-shared/ipc';
import type { Verification } from '../../src-shared/log/runs';
import { here, useProject } from '../app/app-store';
import { act } from '../app/bridge';
import { openSettings, saveSetting } from '../settings/settings-store';
import { Button } from '../ui/button';

interface Props {
  verification: Verification | undefined;
  runIds: string[];
}

/** Offers the fix for a verify command that could not judge these runs. */
export function CureButton({ verification, runIds }: Props): ReactNode {
  const project = useProject();
  const { withheld, proposedSetup } = verification ?? {};

  async function landAfter(cure: Promise<Result<unknown>>): Promise<void> {
    if ((await cure).ok) await act('landing.land', { ...here(), runIds });
  }

  if (withheld) {
    const include = (): Promise<void> => landAfter(act('project.include', { ...here(), paths: withheld }));
    return <Button onClick={include}>Include it, verify and land</Button>;
  }
  if (!proposedSetup || !project) return <Button onClick={() => openSettings('Project')}>Open Settings</Button>;
  const accept = (): Promise<void> => landAfter(saveSetting(['projects', project, 'setupCommand'], proposedSetup));
  return <Button onClick={accept}>Use it, verify and land</Button>;
}
