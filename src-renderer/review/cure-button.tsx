import type { ReactNode } from 'react';
import type { Verification } from '../../src-shared/log/runs';
import { here, useProject } from '../app/app-store';
import { act } from '../app/bridge';
import { openSettings } from '../settings/settings-store';
import { Button } from '../ui/button';

/** Offers the fix for a verify command that could not judge these runs. */
export function CureButton({
  verification,
  runIds,
}: {
  verification: Verification | undefined;
  runIds: string[];
}): ReactNode {
  const project = useProject();
  const withheld = verification?.withheld;
  if (withheld) {
    const include = async (): Promise<void> => {
      const saved = await act('project.include', { ...here(), paths: withheld });
      if (saved.ok) await act('landing.land', { ...here(), runIds });
    };
    return <Button onClick={include}>Include it, verify and land</Button>;
  }
  const setup = verification?.proposedSetup;
  if (!setup || !project) return <Button onClick={() => openSettings('Project')}>Open Settings</Button>;

  const accept = async (): Promise<void> => {
    const saved = await act('settings.set', { path: ['projects', project, 'setupCommand'], value: setup });
    if (saved.ok) await act('landing.land', { ...here(), runIds });
  };
  return <Button onClick={accept}>Use it, verify and land</Button>;
}
