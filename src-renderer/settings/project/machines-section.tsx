import type { ReactNode } from 'react';
import { LOCAL } from '../../../src-shared/settings/machines';
import { definedMachine, machinesNamedBy } from '../../../src-shared/settings/project-machines';
import { projectSettings, type Settings } from '../../../src-shared/settings/settings';
import { Button } from '../../ui/button';
import { SelectField, SwitchField } from '../fields/choice-fields';
import { ActionRow, Section } from '../layout';
import { openSettings, saveSetting } from '../settings-store';
import { useSetting } from '../use-setting';
import { MachineList, titleOf } from './machine-list';

/** Chooses the machines that a project may use, what they are sent, and where its verify command runs. */
export function MachinesSection({ project, settings }: { project: string; settings: Settings }): ReactNode {
  const own = projectSettings(settings, project);
  const { verifyOn } = own.landing;
  const at = (...keys: string[]): string[] => ['projects', project, ...keys];
  const [listed, setListed] = useSetting(at('machines'), own.machines);
  const names = [...new Set(listed)];
  const usesOthers = machinesNamedBy(own).length > 0;

  if (!usesOthers && Object.keys(settings.machines).length === 0) {
    return (
      <Section title="Machines">
        <ActionRow label="Subagents work on this computer" help="They can also work on a server or a cluster of yours.">
          <Button onClick={() => openSettings('Machines')}>Go to Machines</Button>
        </ActionRow>
      </Section>
    );
  }

  function change(next: string[]): void {
    // Verify would otherwise go on sending the code to a machine that was taken off the list.
    if (verifyOn && verifyOn !== LOCAL && names.includes(verifyOn) && !next.includes(verifyOn))
      void saveSetting(at('landing', 'verifyOn'));
    setListed(next);
  }

  function optionFor(name: string): [string, string] {
    if (name === LOCAL) return [name, titleOf(name)];
    if (!definedMachine(settings, name)) return [name, `${name} (not defined)`];
    return [name, names.includes(name) ? name : `${name} (not in the list)`];
  }

  return (
    <Section title="Machines" about="This project's code is sent to each machine that you list, with uncommitted work.">
      <div>
        <ActionRow
          label="Where subagents work"
          help="They fill the free places in this order. The main agent, and subagents that only read, stay on this computer."
        />
        <MachineList names={names} settings={settings} onChange={change} />
      </div>
      {usesOthers && (
        <>
          <SwitchField
            label="Send included secrets"
            help="Other machines also get the ignored files that .worktreeinclude lists, such as .env. No other ignored file is sent."
            path={at('sendsIncluded')}
            value={own.sendsIncluded}
          />
          <SelectField
            label="Verify runs on"
            help="Automatic takes the first machine in the list that can be reached."
            path={at('landing', 'verifyOn')}
            value={verifyOn}
            options={[[undefined, 'Automatic'], ...[...new Set([LOCAL, ...names, verifyOn ?? LOCAL])].map(optionFor)]}
          />
        </>
      )}
    </Section>
  );
}
