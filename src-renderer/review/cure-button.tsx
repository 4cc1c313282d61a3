import type { ReactNode } from 'react';
import type { Result } from '../../src-shared/ipc';
import type { Verification } from '../../src-shared/log/runs';
import { projectSettings } from '../../src-shared/settings/settings';
import { here, useProject } from '../app/app-store';
import { act } from '../app/bridge';
import { openSettings, saveSetting, useSettings } from '../settings/settings-store';
import { Button } from '../ui/button';

interface Props {
  verification: Verification | undefined;
  runIds: string[];
}

/** Offers the fix for a verify command that could not judge these runs. */
export function CureButton({ verification, runIds }: Props): ReactNode {
  const project = useProject();
  const { withheld, proposedSetup, machine, cause } = verification ?? {};
  const sendsIncluded = useSettings(({ file }) => file && projectSettings(file.settings, project ?? '').sendsIncluded);

  async function landAfter(cure: Promise<Result<unknown>>): Promise<void> {
    if ((await cure).ok) await act('landing.land', { ...here(), runIds });
  }

  // To include a file cures nothing on a machine that is not sent the included files.
  if (withheld && (!machine || sendsIncluded)) {
    const include = (): Promise<void> => landAfter(act('project.include', { ...here(), paths: withheld }));
    return <Button onClick={include}>Include it, verify and land</Button>;
  }
  const tab = machine && (cause === 'error' || cause === 'sandbox') ? 'Machines' : 'Project';
  if (!proposedSetup || !project) return <Button onClick={() => openSettings(tab)}>Open Settings</Button>;
  const accept = (): Promise<void> => landAfter(saveSetting(['projects', project, 'setupCommand'], proposedSetup));
  return <Button onClick={accept}>Use it, verify and land</Button>;
}
