import type { ReactNode } from 'react';
import { projectsUsing } from '../../../src-shared/settings/project-machines';
import { projectSettings, type Settings } from '../../../src-shared/settings/settings';
import { act } from '../../app/bridge';
import { Confirm } from '../../ui/modal';
import { Notice } from '../../ui/notice';
import { Uses } from '../uses';

interface Props {
  name: string;
  settings: Settings;
}

export function RenameNotice({ name, settings }: Props): ReactNode {
  const projects = projectsUsing(settings, name);
  if (projects.length === 0) return null;
  return (
    <Notice tone="info">
      <Uses heading="These projects will follow the new name:" lines={projects} />
    </Notice>
  );
}

export function ConfirmRemoval({ name, settings, onClose }: Props & { onClose: () => void }): ReactNode {
  const lines = projectsUsing(settings, name).map((project) =>
    projectSettings(settings, project).machines.every((each) => each === name)
      ? `${project}, which goes back to this computer`
      : project,
  );
  return (
    <Confirm
      title={`Remove ${name}?`}
      action="Remove the machine"
      onConfirm={() => act('machines.remove', { name })}
      onClose={onClose}
    >
      <Uses heading="These projects will stop using it:" lines={lines} />
      <p className="text-muted">
        {lines.length === 0 && 'No project uses it. '}
        Nothing on the machine itself is deleted.
      </p>
    </Confirm>
  );
}
