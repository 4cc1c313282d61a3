import { type ReactNode, useState } from 'react';
import { formOf } from '../../src-shared/settings/form-of-provider';
import type { LocalServer, ProviderTest } from '../../src-shared/settings/models';
import { plural } from '../../src-shared/text';
import { call } from '../app/bridge';
import { useRequest } from '../app/use-request';
import { ActionRow } from '../settings/layout';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';

interface Props {
  verb: 'Use' | 'Add';
  /** The servers are looked for again whenever this value changes. */
  version?: unknown;
  onConnected: (result: ProviderTest) => void;
}

/** Shows a row for each model server that is running on this computer. */
export function LocalServers({ verb, version, onConnected }: Props): ReactNode {
  const servers = useRequest('providers.detect', {}, version);
  const [problem, setProblem] = useState<string>();

  async function connect({ id, baseUrl }: LocalServer): Promise<void> {
    const result = await call('providers.save', { ...formOf(null), name: id, baseUrl });
    setProblem(result.ok ? undefined : result.problem.message);
    if (result.ok) onConnected(result.value);
  }

  return (
    <>
      {servers.value?.map((server) => (
        <ActionRow
          key={server.id}
          label={`${server.name} is running`}
          help={`${server.baseUrl} · ${plural(server.models, 'model')}`}
        >
          <Button variant="primary" onClick={() => connect(server)}>
            {verb} {server.name}
          </Button>
        </ActionRow>
      ))}
      {problem && (
        <div>
          <Notice tone="bad">{problem}</Notice>
        </div>
      )}
    </>
  );
}
