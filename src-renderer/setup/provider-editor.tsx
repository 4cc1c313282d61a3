import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Result } from '../../src-shared/ipc';
import { formOf, movesSecrets } from '../../src-shared/settings/form-of-provider';
import type { ProviderInfo, ProviderTest } from '../../src-shared/settings/models';
import type { ProviderForm } from '../../src-shared/settings/provider-form';
import { call } from '../app/bridge';
import { readNumber } from '../settings/fields/read-number';
import { Form } from '../settings/form';
import { useSettings } from '../settings/settings-store';
import { HeaderRows } from './header-rows';
import { AddressField, bind, MainFields, ModelsField, TextField } from './provider-fields';
import { RenameNotice } from './provider-uses';

interface Props {
  /** The provider to edit, or null to add a server. */
  provider: ProviderInfo | null;
  /** The control that picks the provider, in the form that adds one. */
  choice?: ReactNode;
  onSaved: (result: ProviderTest) => void;
  onCancel?: () => void;
}

type Edits = Partial<ProviderForm> & { atOnce?: string };

/** The form for a provider. Its state holds only what was typed, and the other fields show the saved settings. */
export function ProviderEditor({ provider, choice, onSaved, onCancel }: Props): ReactNode {
  const entry = useSettings(({ file }) => (provider ? file?.settings.providers[provider.id] : undefined));
  const saved = formOf(provider, entry);
  // Edits are kept by provider, so that a key that was typed for one is never sent to the next one that is picked.
  const [typed, setTyped] = useState<Map<string | null, Edits>>(new Map());
  const { atOnce = String(saved.maxConcurrent ?? ''), ...edits } = typed.get(saved.id) ?? {};
  const change = (more: Edits): void =>
    setTyped((all) => new Map(all).set(saved.id, { ...all.get(saved.id), ...more }));
  const [showsAll, setShowsAll] = useState(!choice);
  const form = { ...saved, ...edits };
  const fields = { form, provider, change };
  const isServer = form.kind === 'openai-compatible';
  const isRenamed = provider !== null && ![provider.id, ''].includes(form.name.trim());

  async function submit(unprotected: boolean): Promise<Result<ProviderTest>> {
    const most = readNumber(atOnce, { optional: true });
    if ('error' in most)
      return {
        ok: false,
        problem: { message: 'Enter a whole number of 1 or more for "Requests at once", or leave it empty.' },
      };
    const headers = form.headers.filter(({ name, value }) => name || value);
    return call('providers.save', { ...form, headers, maxConcurrent: most.value, unprotected });
  }

  const hasSecretHeader = form.headers.some(({ secret, value }) => secret && value);
  const needsKey = form.signIn === 'key' && !isServer && Boolean(choice);
  return (
    <Form
      label={choice ? 'Connection' : `Edit ${provider?.name}`}
      action="Test and save"
      secret={needsKey || Boolean(form.key || form.secretAccessKey) || hasSecretHeader}
      what={hasSecretHeader ? 'secrets' : 'the key'}
      submit={submit}
      onDone={onSaved}
      onCancel={onCancel}
    >
      <MainFields {...fields} choice={choice} />
      {choice && (
        <button
          type="button"
          aria-expanded={showsAll}
          onClick={() => setShowsAll(!showsAll)}
          className="flex items-center gap-1 self-start text-xs text-muted hover:text-ink"
        >
          <ChevronRight className={`transition-transform ${showsAll ? 'rotate-90' : ''}`} />
          More options
        </button>
      )}
      {showsAll && (
        <>
          {!isServer && form.kind !== 'azure' && <AddressField {...fields} />}
          {form.kind !== 'azure' && <ModelsField {...fields} />}
          <div className="flex gap-3">
            {(!provider || provider.custom) && (
              <TextField label="Name" placeholder="From its address" {...bind(fields, 'name')} />
            )}
            <TextField
              label="Requests at once"
              placeholder="No limit of your own"
              value={atOnce}
              onChange={(text) => change({ atOnce: text })}
            />
          </div>
          <HeaderRows rows={form.headers} saved={saved.headers} onChange={(headers) => change({ headers })} />
        </>
      )}
      {provider && movesSecrets(form, provider, entry) && (
        <label className="flex items-start gap-2 text-xs text-muted">
          <input
            type="checkbox"
            checked={form.secretsGoTo === form.baseUrl}
            onChange={({ target }) => change({ secretsGoTo: target.checked ? form.baseUrl : null })}
            className="mt-px accent-accent-fill"
          />
          <span className="wrap-anywhere">
            <span className="block text-ink">Send its key and secret headers to the new address</span>
            Until now they have gone only to {provider.baseUrl}.
          </span>
        </label>
      )}
      {isRenamed && <RenameNotice provider={provider.id} />}
    </Form>
  );
}
