import type { ReactNode } from 'react';
import type { Settings } from '../../src-shared/settings/settings';
import { DebateSection } from './debate-section';
import { DelegationSection } from './delegation-section';
import { SelectField, SwitchField } from './fields/choice-fields';
import { WHEN_ALREADY_FAILING } from './fields/choice-names';
import { NumberField, TextField } from './fields/typed-fields';
import { Section } from './layout';
import { IsolationInForce } from './project/isolation-in-force';
import { StorageSection } from './storage-section';

export function AdvancedPane({ settings }: { settings: Settings }): ReactNode {
  return (
    <>
      <DelegationSection delegation={settings.delegation} />
      <Section
        title="Builds and tests"
        about="For the commands of all chats' subagents. Waiting uses none of their time."
      >
        <SwitchField
          label="Wait for memory and cores"
          help="A build or a test starts when this computer has room for it. Light commands, such as ls, never wait."
          path={['load', 'wait']}
          value={settings.load.wait}
        />
        <NumberField
          label="Max commands at once"
          help="A fixed cap as well, for memory that Muster cannot see, such as a container engine’s."
          path={['load', 'maxCommands']}
          value={settings.load.maxCommands}
          optional
        />
      </Section>
      <Section title="Context">
        <NumberField
          label="Compact at tokens"
          help="A longer history is shortened, and sooner if the model holds less. A lower number makes each request cheaper."
          path={['context', 'compactAtTokens']}
          value={settings.context.compactAtTokens}
          least={8000}
        />
      </Section>
      <Section title="Landing" about="For projects that make no choice of their own.">
        <TextField
          label="Default verify command"
          help="Work lands by itself only if it passes."
          path={['landing', 'verifyCommand']}
          value={settings.landing.verifyCommand}
          placeholder="None"
          takesNone
        />
        <SelectField
          label="When verify already fails"
          help="If it fails without the change too. A command that could not run always holds the work."
          path={['landing', 'whenAlreadyFailing']}
          value={settings.landing.whenAlreadyFailing}
          options={Object.entries(WHEN_ALREADY_FAILING)}
        />
      </Section>
      <DebateSection debate={settings.debate} />
      <Section title="Sandbox" about="It keeps the writes of subagents apart. It is no prison for hostile code.">
        <IsolationInForce project={null} version={settings.sandbox} />
        <SwitchField
          label="Network in the sandbox"
          help="Lets commands install packages, and also reach services on this computer."
          path={['sandbox', 'network']}
          value={settings.sandbox.network}
        />
      </Section>
      <StorageSection />
    </>
  );
}
