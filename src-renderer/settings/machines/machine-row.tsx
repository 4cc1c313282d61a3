import { type ReactNode, useRef, useState } from 'react';
import type { MachineSettings } from '../../../src-shared/settings/machines';
import { projectsUsing } from '../../../src-shared/settings/project-machines';
import type { Settings } from '../../../src-shared/settings/settings';
import { grouped, listSome } from '../../../src-shared/text';
import { useRequest } from '../../app/use-request';
import { Button } from '../../ui/button';
import { folderName } from '../../ui/format';
import { ActionRow } from '../layout';
import { MachineEditor } from './machine-editor';
import { TestButton, TestResult } from './machine-test';
import { ConfirmRemoval } from './machine-uses';
import { describeMachine } from './machine-words';
import { useMachineTest } from './use-machine-test';

interface Props {
  name: string;
  machine: MachineSettings;
  settings: Settings;
}

export function MachineRow({ name, machine, settings }: Props): ReactNode {
  const [doing, setDoing] = useState<'edit' | 'remove'>();
  const isEditing = doing === 'edit';
  const test = useMachineTest(name, [machine, isEditing]);
  const saved = useRequest('machines.form', { name }, machine).value;
  const edit = useRef<HTMLButtonElement>(null);
  const projects = projectsUsing(settings, name);

  function closeEditor(): void {
    setDoing(undefined);
    edit.current?.focus();
  }

  return (
    <div role="group" aria-label={name} className="flex flex-col gap-2.5">
      <div>
        <ActionRow label={name} help={describeMachine(machine)}>
          {!isEditing && <TestButton test={test} />}
          <Button ref={edit} aria-expanded={isEditing} onClick={() => setDoing(isEditing ? undefined : 'edit')}>
            Edit
          </Button>
          <Button onClick={() => setDoing('remove')}>Remove</Button>
        </ActionRow>
        <p title={projects.join('\n')} className="text-xs wrap-anywhere text-muted">
          {grouped(machine.maxConcurrent)} at once ·{' '}
          {projects.length > 0 ? `Used by ${listSome(projects.map(folderName), 4)}` : 'No project uses it yet'}
        </p>
      </div>
      <TestResult test={test} />
      {isEditing && saved && <MachineEditor saved={saved} settings={settings} onClose={closeEditor} />}
      {doing === 'remove' && <ConfirmRemoval name={name} settings={settings} onClose={() => setDoing(undefined)} />}
    </div>
  );
}
