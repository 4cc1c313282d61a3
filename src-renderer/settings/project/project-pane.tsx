import { FolderCog } from 'lucide-react';
import type { ReactNode } from 'react';
import { machinesNamedBy } from '../../../src-shared/settings/project-machines';
import { projectSettings, type Settings, verifyCommandOf } from '../../../src-shared/settings/settings';
import { windowsShellFor } from '../../../src-shared/settings/shell';
import { openEntry, useApp } from '../../app/app-store';
import { describeScope } from '../../chat/approval-words';
import { Button } from '../../ui/button';
import { EmptyState } from '../../ui/empty-state';
import { SelectField, SwitchField } from '../fields/choice-fields';
import { TextField } from '../fields/typed-fields';
import { ActionRow, Section } from '../layout';
import { saveSetting } from '../settings-store';
import { CommandsSection } from './commands-section';
import { IsolationInForce } from './isolation-in-force';
import { MachinesSection } from './machines-section';
import { SandboxSection } from './sandbox-section';

const BACKENDS = Object.entries({ local: 'This computer', docker: 'Docker', podman: 'Podman' });
const WORKTREES = Object.entries({ 'copy-on-write': 'Copy on write', plain: 'Plain checkouts' });
const SHELLS = Object.entries({ auto: 'Automatic', bash: 'Git Bash', powershell: 'PowerShell' });
const TERMINAL_ANSWERS = [
  [null, 'Ask the first time'],
  [true, 'Allowed'],
  [false, 'Not allowed'],
] as const;

export function ProjectPane({ settings }: { settings: Settings }): ReactNode {
  const entry = useApp(openEntry);
  if (!entry) {
    return (
      <EmptyState icon={FolderCog} title="No project is open">
        Open a folder, and its settings show here.
      </EmptyState>
    );
  }
  const own = projectSettings(settings, entry.project);
  const at = (...keys: string[]): string[] => ['projects', entry.project, ...keys];
  const keepsPowerShell =
    windowsShellFor('auto', [verifyCommandOf(settings, entry.project), own.setupCommand]) !== 'auto';

  return (
    <>
      <CommandsSection entry={entry} settings={settings} />
      <MachinesSection project={entry.project} settings={settings} />
      <Section
        title="Terminals"
        about={
          machinesNamedBy(own).length > 0
            ? 'The backend, and what is in force, are those of this computer. Test a machine to see what holds there.'
            : undefined
        }
      >
        <SelectField
          label="Subagent terminal"
          help="In the modes that ask first. A terminal can reach the network."
          path={at('subagentTerminal')}
          value={own.subagentTerminal}
          options={TERMINAL_ANSWERS}
        />
        <SelectField
          label="Backend"
          help="Where commands run."
          path={at('backend')}
          value={own.backend}
          options={BACKENDS}
        />
        {own.backend !== 'local' && (
          <>
            <TextField
              label="Image"
              help="It needs a shell and the project's tools."
              path={at('image')}
              value={own.image}
              placeholder="The default image"
            />
            <SwitchField
              label="One container for each subagent"
              help="In a shared container, a command can reach another subagent's files."
              path={at('containerPerSubagent')}
              value={own.containerPerSubagent}
            />
          </>
        )}
        {own.backend === 'local' && navigator.userAgent.includes('Windows') && (
          <SelectField
            label="Shell"
            help={
              keepsPowerShell
                ? 'Automatic takes PowerShell here, because the verify or set-up command is written for it.'
                : 'For agents, verify and set-up. Automatic takes Git Bash if it is installed.'
            }
            path={at('windowsShell')}
            value={own.windowsShell}
            options={SHELLS}
          />
        )}
        {own.backend === 'local' && (
          <SelectField
            label="Worktrees"
            help="Choose plain checkouts if one of the project's tools fails to rename a folder. They are slower to make."
            path={at('worktrees')}
            value={own.worktrees}
            options={WORKTREES}
          />
        )}
        <IsolationInForce project={entry.project} version={[own, settings.sandbox]} />
      </Section>
      <SandboxSection project={entry.project} allowed={own.sandbox} />
      <Section title="Always allowed" about="What the main agent may do in this project without asking.">
        {own.allowed.map((scope) => (
          <ActionRow key={scope} label={describeScope(scope)} help="">
            <Button
              aria-label={`Remove ${describeScope(scope)}`}
              onClick={() =>
                saveSetting(
                  at('allowed'),
                  own.allowed.filter((other) => other !== scope),
                )
              }
            >
              Remove
            </Button>
          </ActionRow>
        ))}
        {!own.allowed.length && (
          <p className="text-muted">Nothing yet. Answer an approval with “Always in this project” to add to it.</p>
        )}
      </Section>
    </>
  );
}
