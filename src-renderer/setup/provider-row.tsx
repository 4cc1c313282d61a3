import { type ReactNode, useState } from 'react';
import type { Result } from '../../src-shared/ipc';
import type { ProviderInfo, ProviderTest } from '../../src-shared/settings/models';
import { call } from '../app/bridge';
import { TestedRow } from '../settings/tested-row';
import { Button } from '../ui/button';
import { ProviderEditor } from './provider-editor';
import { ConfirmRemoval } from './provider-uses';
import { describeKey } from './provider-words';

export function ProviderRow({ provider, onChange }: { provider: ProviderInfo; onChange: () => void }): ReactNode {
  const [tested, setTested] = useState<Result<ProviderTest>>();
  const [doing, setDoing] = useState<'edit' | 'remove' | 'remove-key'>();
  const holdsKey = provider.key !== 'none' && provider.key !== 'environment';
  const close = (): void => switchTo(undefined);

  function switchTo(next: typeof doing): void {
    if (doing === 'edit') void call('providers.cancel', { provider: provider.id });
    setDoing(next);
  }

  function changed(result?: ProviderTest): void {
    setTested(result?.note ? { ok: true, value: result } : undefined);
    close();
    onChange();
  }

  return (
    <div className="flex flex-col gap-3">
      <TestedRow
        label={provider.name}
        help={[provider.custom && provider.baseUrl, describeKey(provider)].filter(Boolean).join(' · ')}
        test={() => call('providers.test', { provider: provider.id })}
        outcome={tested}
        onOutcome={setTested}
        note={tested?.ok ? tested.value.note : undefined}
      >
        <Button aria-expanded={doing === 'edit'} onClick={() => switchTo(doing ? undefined : 'edit')}>
          Edit
        </Button>
        {holdsKey && <Button onClick={() => switchTo('remove-key')}>Remove key</Button>}
        {provider.custom && <Button onClick={() => switchTo('remove')}>Remove</Button>}
      </TestedRow>
      {doing === 'edit' && <ProviderEditor provider={provider} onSaved={changed} onCancel={close} />}
      {doing && doing !== 'edit' && (
        <ConfirmRemoval provider={provider} keyOnly={doing === 'remove-key'} onRemoved={changed} onClose={close} />
      )}
    </div>
  );
}
