import {
  Cpu,
  FolderCog,
  type LucideIcon,
  Plug,
  ScrollText,
  Server,
  Settings2,
  Stethoscope,
  Wrench,
} from 'lucide-react';
import { Tabs } from 'radix-ui';
import type { ReactNode } from 'react';
import type { SettingsState } from '../../src-shared/ipc';
import type { Settings } from '../../src-shared/settings/settings';
import { IntegrationsPane } from '../integrations/integrations-pane';
import { Modal } from '../ui/modal';
import { AdvancedPane } from './advanced-pane';
import { DoctorPane } from './doctor/doctor-pane';
import { GeneralPane } from './general-pane';
import { InstructionsPane } from './instructions-pane';
import { MachinesPane } from './machines/machines-pane';
import { ModelsPane } from './models-pane';
import { ProjectPane } from './project/project-pane';
import { SettingsFileProblem } from './settings-file-problem';
import { closeSettings, openSettings, type SettingsTab } from './settings-store';

const PANES: { name: SettingsTab; icon: LucideIcon; Pane: (props: { settings: Settings }) => ReactNode }[] = [
  { name: 'General', icon: Settings2, Pane: GeneralPane },
  { name: 'Models', icon: Cpu, Pane: ModelsPane },
  { name: 'Integrations', icon: Plug, Pane: IntegrationsPane },
  { name: 'Instructions', icon: ScrollText, Pane: InstructionsPane },
  { name: 'Machines', icon: Server, Pane: MachinesPane },
  { name: 'Project', icon: FolderCog, Pane: ProjectPane },
  { name: 'Advanced', icon: Wrench, Pane: AdvancedPane },
  { name: 'Doctor', icon: Stethoscope, Pane: DoctorPane },
];

export function SettingsDialog({ tab, file }: { tab: SettingsTab; file: SettingsState }): ReactNode {
  return (
    <Modal title="Settings" onClose={closeSettings} className="h-180 w-220">
      <Tabs.Root
        orientation="vertical"
        value={tab}
        onValueChange={(name) => openSettings(name as SettingsTab)}
        className="flex min-h-0 flex-1"
      >
        <Tabs.List aria-label="Settings" className="flex w-40 shrink-0 flex-col gap-px border-r bg-sunken p-2">
          {PANES.map(({ name, icon: Icon }) => (
            <Tabs.Trigger
              key={name}
              value={name}
              className="flex h-8 items-center gap-2 rounded-md px-2.5 hover:bg-hover aria-selected:bg-hover aria-selected:font-medium"
            >
              <Icon className="text-muted" />
              {name}
            </Tabs.Trigger>
          ))}
        </Tabs.List>
        {PANES.map(({ name, Pane }) => (
          <Tabs.Content key={name} value={name} className="min-w-0 flex-1 overflow-y-auto px-6 py-5">
            {/* The doctor saves no setting, and reports a broken file itself. */}
            <div className="mb-5 empty:hidden">{name !== 'Doctor' && <SettingsFileProblem file={file} />}</div>
            <fieldset disabled={file.problem !== null && name !== 'Doctor'} className="flex min-w-0 flex-col gap-7">
              <Pane settings={file.settings} />
            </fieldset>
          </Tabs.Content>
        ))}
      </Tabs.Root>
    </Modal>
  );
}
