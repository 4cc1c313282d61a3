import { type ReactNode, useState } from 'react';
import { isCloud, type ProviderInfo, type ProviderTest } from '../../src-shared/settings/models';
import { Field } from '../ui/field';
import { ProviderEditor } from './provider-editor';

/** The empty string can stand for a new server, because no provider's id is empty. */
const NEW_SERVER = '';

interface Props {
  providers: readonly ProviderInfo[];
  onConnected: (result: ProviderTest) => void;
}

export function ConnectProvider({ providers, onConnected }: Props): ReactNode {
  const [chosen, setChosen] = useState(providers[0]?.id ?? NEW_SERVER);
  const [saves, setSaves] = useState(0);
  const provider = providers.find(({ id }) => id === chosen) ?? null;
  const options = (clouds: boolean): ReactNode =>
    providers
      .filter(({ kind }) => kind !== 'acp' && isCloud(kind) === clouds)
      .map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ));

  return (
    <ProviderEditor
      key={saves}
      provider={provider}
      onSaved={(result) => {
        setSaves(saves + 1);
        onConnected(result);
      }}
      choice={
        <Field label="Provider">
          <select
            value={provider?.id ?? NEW_SERVER}
            onChange={({ target }) => setChosen(target.value)}
            className="field"
          >
            <option value={NEW_SERVER}>OpenAI-compatible server</option>
            <optgroup label="Clouds">{options(true)}</optgroup>
            <optgroup label="Services">{options(false)}</optgroup>
          </select>
        </Field>
      }
    />
  );
}
