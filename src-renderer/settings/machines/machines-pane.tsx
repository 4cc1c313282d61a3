import { Plus, Server } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { BLANK_MACHINE_FORM } from '../../../src-shared/commands/machines';
import type { Settings } from '../../../src-shared/settings/settings';
import { Button } from '../../ui/button';
import { EmptyState } from '../../ui/empty-state';
import { Section } from '../layout';
import { openSettings } from '../settings-store';
import { MachineEditor } from './machine-editor';
import { MachineRow } from './machine-row';

export function MachinesPane({ settings }: { settings: Settings }): ReactNode {
  const [form, setForm] = useState<'unopened' | 'open' | 'closed'>('unopened');
  const machines = Object.entries(settings.machines).toSorted(([a], [b]) => a.localeCompare(b));
  const isEmpty = machines.length === 0;
  const add = (
    <Button
      icon={Plus}
      variant={isEmpty ? 'primary' : 'plain'}
      // The form took this button's place, so the button takes the focus back.
      autoFocus={form === 'closed'}
      onClick={() => setForm('open')}
    >
      Add a machine
    </Button>
  );

  return (
    <Section
      title="Machines"
      about="Subagents can work on a server or a cluster of yours. Your keys, the log and the landing stay here."
    >
      {machines.map(([name, machine]) => (
        <MachineRow key={name} name={name} machine={machine} settings={settings} />
      ))}
      {form === 'open' ? (
        <div>
          <p className="mb-2 font-medium">Add a machine</p>
          <MachineEditor saved={BLANK_MACHINE_FORM} settings={settings} onClose={() => setForm('closed')} />
        </div>
      ) : isEmpty ? (
        <div className="flex flex-col items-center pb-8!">
          <EmptyState icon={Server} title="No other machines yet">
            Add a server that you reach with ssh, or a Kubernetes cluster. It needs only a POSIX shell and the usual
            tools, such as tar, find and awk. On a server, bubblewrap gives subagents a sandbox.
          </EmptyState>
          {add}
        </div>
      ) : (
        <div className="flex items-center gap-1.5">
          <p className="mr-auto pr-4 text-xs text-muted">
            A project&apos;s code goes only to the machines that it lists.
          </p>
          <Button onClick={() => openSettings('Project')}>Go to Project</Button>
          {add}
        </div>
      )}
    </Section>
  );
}
