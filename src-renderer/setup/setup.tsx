import { type ReactNode, useState } from 'react';
import type { ProviderTest } from '../../src-shared/settings/models';
import { AGENTS_OWN_MODEL } from '../../src-shared/settings/outside-agents';
import { call } from '../app/bridge';
import { useRequest } from '../app/use-request';
import { ModelList } from '../composer/pickers/model-list';
import { ActionRow } from '../settings/layout';
import { saveSetting } from '../settings/settings-store';
import { Button } from '../ui/button';
import { modelName } from '../ui/format';
import { Logo } from '../ui/logo';
import { Notice } from '../ui/notice';
import { BuiltInModels } from './built-in-models';
import { ConnectProvider } from './connect-provider';
import { LocalServers } from './local-servers';
import { OUTSIDE_ABOUT, OutsideAgents } from './outside/outside-agents';
import { BUILT_IN_ABOUT, describeKey } from './provider-words';

const CARD = 'divide-y rounded-xl border bg-raised *:px-4 *:py-3';

/** The screen of the first launch, which connects a provider and picks a model. It ends once a model is saved. */
export function Setup(): ReactNode {
  const [connected, setConnected] = useState<ProviderTest | null>(null);
  const [model, setModel] = useState<string | null>(null);

  return (
    <main className="flex flex-1 overflow-y-auto">
      <div className="m-auto flex w-full max-w-xl flex-col gap-3 p-6">
        <Logo className="size-10" />
        <div>
          <h1 className="text-xl font-semibold tracking-tight">{connected ? 'Pick a model' : 'Welcome to Muster'}</h1>
          <p className="mt-1 text-muted">
            {connected
              ? `${connected.note ? '' : 'The connection works. '}You can change the model at any time, even in the middle of a chat.`
              : 'Use a coding agent that you have, run a model on this computer, or connect a provider. A key is sent only to its provider.'}
          </p>
        </div>
        {connected ? (
          <>
            {connected.note && <Notice tone="warn">{connected.note}</Notice>}
            <div className="overflow-hidden rounded-xl border bg-raised">
              <ModelList chosen={model} onPick={setModel} />
            </div>
            <div className="flex justify-between gap-2">
              <Button large onClick={() => setConnected(null)}>
                Back
              </Button>
              <Button large variant="primary" disabled={!model} onClick={() => saveSetting(['model'], model)}>
                Start{model && ` with ${modelName(model)}`}
              </Button>
            </div>
          </>
        ) : (
          <Providers
            onConnected={(result) => {
              setModel(result.suggested);
              setConnected(result);
            }}
          />
        )}
      </div>
    </main>
  );
}

function Providers({ onConnected }: { onConnected: (result: ProviderTest) => void }): ReactNode {
  const providers = useRequest('providers.list', {});
  const [refusal, setRefusal] = useState<string>();
  const problem = refusal ?? providers.problem?.message;

  async function test(provider: string): Promise<void> {
    const result = await call('providers.test', { provider });
    if (result.ok) onConnected(result.value);
    else setRefusal(result.problem.message);
  }

  return (
    <>
      <div className={`${CARD} empty:hidden`}>
        {providers.value
          ?.filter(({ ready, kind }) => ready && kind !== 'acp')
          .map((provider) => (
            <ActionRow key={provider.id} label={provider.name} help={describeKey(provider)}>
              <Button variant="primary" onClick={() => test(provider.id)}>
                Use {provider.name}
              </Button>
            </ActionRow>
          ))}
        <LocalServers verb="Use" onConnected={onConnected} />
      </div>
      {problem && <Notice tone="bad">{problem}</Notice>}
      <section aria-label="Use a coding agent" className={CARD}>
        <div>
          <h2 className="font-semibold">Use a coding agent</h2>
          <p className="text-xs text-muted">{OUTSIDE_ABOUT}</p>
        </div>
        <OutsideAgents onUse={(id) => void saveSetting(['model'], `${id}/${AGENTS_OWN_MODEL}`)} />
      </section>
      <section aria-label="Run on this computer" className={CARD}>
        <div>
          <h2 className="font-semibold">Run on this computer</h2>
          <p className="text-xs text-muted">{BUILT_IN_ABOUT}</p>
        </div>
        <BuiltInModels onReady={(ref) => void saveSetting(['model'], ref)} />
      </section>
      {providers.value && (
        <div className="rounded-xl border bg-raised p-4">
          <ConnectProvider providers={providers.value} onConnected={onConnected} />
        </div>
      )}
    </>
  );
}
