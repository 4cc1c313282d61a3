import { type ReactNode, useState } from 'react';
import type { ProviderTest } from '../../src-shared/settings/models';
import type { Settings } from '../../src-shared/settings/settings';
import { useRequest } from '../app/use-request';
import { BuiltInModels } from '../setup/built-in-models';
import { ConnectProvider } from '../setup/connect-provider';
import { LocalServers } from '../setup/local-servers';
import { OUTSIDE_ABOUT, OutsideAgents } from '../setup/outside/outside-agents';
import { ProviderRow } from '../setup/provider-row';
import { BUILT_IN_ABOUT } from '../setup/provider-words';
import { Notice } from '../ui/notice';
import { modelOptions, SelectField } from './fields/choice-fields';
import { Section } from './layout';

const TIERS = [
  ['low', 'Low tier', 'For quick, cheap tasks such as searching.'],
  ['med', 'Medium tier', 'For everyday work.'],
  ['high', 'High tier', 'For the hardest tasks.'],
] as const;

export function ModelsPane({ settings }: { settings: Settings }): ReactNode {
  const providers = useRequest('providers.list', {}, settings.providers);
  const models = useRequest('models.list', {}, providers.value);
  const options = modelOptions(models.value);
  const inUse = providers.value?.filter(({ ready, custom, kind }) => (ready || custom) && kind !== 'acp') ?? [];
  const problem = providers.problem ?? models.problem;
  const [note, setNote] = useState<string>();

  function connected(result: ProviderTest): void {
    setNote(result.note);
    providers.reload();
  }

  return (
    <>
      {problem && <Notice tone="bad">{problem.message}</Notice>}
      <Section title="Providers">
        {inUse.map((provider) => (
          <ProviderRow key={provider.id} provider={provider} onChange={providers.reload} />
        ))}
        <LocalServers verb="Add" version={settings.providers} onConnected={connected} />
        {note && (
          <div>
            <Notice tone="warn" onDismiss={() => setNote(undefined)}>
              Saved. {note}
            </Notice>
          </div>
        )}
        {providers.value && (
          <div>
            <p className="mb-2 font-medium">Add a key or a server</p>
            <ConnectProvider providers={providers.value} onConnected={connected} />
          </div>
        )}
      </Section>
      <Section title="Outside agents" about={OUTSIDE_ABOUT}>
        <OutsideAgents onChecked={models.reload} />
      </Section>
      <Section title="Run on this computer" about={BUILT_IN_ABOUT}>
        <BuiltInModels onChange={models.reload} />
      </Section>
      <Section title="Models" about="Agents and tasks can ask for a tier in place of a model.">
        <SelectField
          label="Default model"
          help="For every chat that has not picked its own."
          path={['model']}
          value={settings.model}
          options={settings.model ? options : [[null, 'None chosen'], ...options]}
        />
        {TIERS.map(([tier, label, help]) => (
          <SelectField
            key={tier}
            label={label}
            help={help}
            path={['tiers', tier]}
            value={settings.tiers[tier]}
            options={[[null, 'Same as its parent'], ...options]}
          />
        ))}
      </Section>
    </>
  );
}
