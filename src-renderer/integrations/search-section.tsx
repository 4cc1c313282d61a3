import { type ReactNode, useState } from 'react';
import type { SearchForm } from '../../src-shared/commands/integrations';
import type { Result } from '../../src-shared/ipc';
import type { Settings } from '../../src-shared/settings/settings';
import { act, call } from '../app/bridge';
import { useRequest } from '../app/use-request';
import { KEY_PLACES } from '../settings/fields/choice-names';
import { Form } from '../settings/form';
import { Section } from '../settings/layout';
import { TestedRow } from '../settings/tested-row';
import { Button } from '../ui/button';
import { CODE_FIELD, Field, InputField, SecretField } from '../ui/field';
import { PrivateAddresses } from './private-addresses';

const SERVICES = [
  ['brave', 'Brave Search'],
  ['tavily', 'Tavily'],
  ['searxng', 'SearXNG'],
] as const;

export function SearchSection({ web }: { web: Settings['web'] }): ReactNode {
  const status = useRequest('search.status', {}, web);
  const [editing, setEditing] = useState(false);
  const [tested, setTested] = useState<Result<unknown>>();
  const { service = null, key = null } = status.value ?? {};
  const kept = service?.id === 'searxng' ? null : key ? KEY_PLACES[key] : 'Key from the environment';

  async function remove(): Promise<void> {
    await act('search.remove', {});
    setTested(undefined);
    status.reload();
  }

  function saved(): void {
    setEditing(false);
    setTested({ ok: true, value: null });
    status.reload();
  }

  return (
    <Section title="Web" about="Agents can always read a public page. To find one, they need a search service.">
      {status.value && service && !editing && (
        <TestedRow
          label={service.name}
          help={[web.searchUrl, kept].filter(Boolean).join(' · ')}
          test={() => call('search.test', {})}
          outcome={tested}
          onOutcome={setTested}
        >
          <Button onClick={() => setEditing(true)}>Change</Button>
          <Button onClick={remove}>Turn off</Button>
        </TestedRow>
      )}
      {status.value && (!service || editing) && (
        <SetUp
          web={web}
          current={service?.id ?? null}
          onDone={saved}
          onCancel={service ? () => setEditing(false) : undefined}
        />
      )}
      <PrivateAddresses value={web.allowPrivate} />
    </Section>
  );
}

interface SetUpProps {
  web: Settings['web'];
  current: SearchForm['service'] | null;
  onDone: () => void;
  onCancel: (() => void) | undefined;
}

function SetUp({ web, current, onDone, onCancel }: SetUpProps): ReactNode {
  const inUse = SERVICES.find(([id]) => id === current || id === web.search)?.[0];
  const [service, setService] = useState<SearchForm['service']>(inUse ?? 'brave');
  const [key, setKey] = useState('');
  const [url, setUrl] = useState(inUse ? (web.searchUrl ?? '') : '');
  const ownServer = service === 'searxng';

  function choose(index: number): void {
    setService(SERVICES[index]?.[0] ?? service);
    // A key or an address that was meant for one service must not go to another.
    setKey('');
    setUrl('');
  }

  return (
    <Form
      label="Web search"
      action="Test and save"
      secret={key !== ''}
      submit={(unprotected) => call('search.save', { service, key, url: url.trim() || null, unprotected })}
      onDone={onDone}
      onCancel={onCancel}
    >
      <div className="flex gap-3">
        <Field label="Search service">
          <select value={service} onChange={({ target }) => choose(target.selectedIndex)} className="field">
            {SERVICES.map(([id, name]) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        </Field>
        {!ownServer && (
          <SecretField
            label="API key"
            placeholder={current && service === inUse ? 'Unchanged' : ''}
            value={key}
            onChange={setKey}
          />
        )}
        <InputField
          label={ownServer ? 'Server address' : 'Gateway, if you use one'}
          type="url"
          required={ownServer}
          placeholder={ownServer ? 'http://localhost:8888' : ''}
          value={url}
          onChange={setUrl}
          className={CODE_FIELD}
        />
      </div>
    </Form>
  );
}
