import type { ReactNode } from 'react';
import type { ProviderInfo, ProviderUses } from '../../src-shared/settings/models';
import { act } from '../app/bridge';
import { useRequest } from '../app/use-request';
import { Uses } from '../settings/uses';
import { Confirm } from '../ui/modal';
import { Notice } from '../ui/notice';

function linesOf({ settings = [], agents = [], conversations = [] }: Partial<ProviderUses>): string[] {
  return [
    ...settings.map((label) => `Setting: ${label}`),
    ...agents.map(({ name, path }) => `Agent: ${name} (${path})`),
    ...conversations.map((title) => `Chat: ${title}`),
  ];
}

/** Lists the settings, agents and chats that refer to a provider's old name, before a new name is saved. */
export function RenameNotice({ provider }: { provider: string }): ReactNode {
  const { value } = useRequest('providers.uses', { provider, renaming: true });
  if (!value || linesOf(value).length === 0) return null;
  const { agents, ...following } = value;
  return (
    <Notice tone={agents.length > 0 ? 'warn' : 'info'}>
      <div className="flex flex-col gap-2">
        <Uses heading="These will follow the new name:" lines={linesOf(following)} />
        <Uses
          heading={`These files name ${provider}. Until you edit them, they run on their next model or their parent's:`}
          lines={linesOf({ agents })}
        />
      </div>
    </Notice>
  );
}

interface RemoveProps {
  provider: Pick<ProviderInfo, 'id' | 'name' | 'kind'>;
  /** Whether to remove only the provider's key. */
  keyOnly: boolean;
  onRemoved: () => void;
  onClose: () => void;
}

export function ConfirmRemoval({ provider, keyOnly, onRemoved, onClose }: RemoveProps): ReactNode {
  const { value, problem } = useRequest('providers.uses', { provider: provider.id, renaming: false });
  if (!value && !problem) return null;
  const lines = linesOf(value ?? {});

  async function remove(): Promise<void> {
    await act(keyOnly ? 'providers.removeKey' : 'providers.remove', { provider: provider.id });
    onRemoved();
  }

  return (
    <Confirm
      title={keyOnly ? `Remove the key for ${provider.name}?` : `Remove ${provider.name}?`}
      action={keyOnly ? 'Remove the key' : 'Remove the provider'}
      onConfirm={remove}
      onClose={onClose}
    >
      {problem && <Notice tone="bad">{problem.message}</Notice>}
      <Uses heading="These use its models:" lines={lines} />
      <p className="text-muted">
        {lines.length > 0
          ? `They are kept as they are, and need another model until ${provider.name} is set up again.`
          : value && 'No setting, agent or chat names its models.'}
        {provider.kind === 'acp'
          ? ' The program and its sign-in stay on this computer.'
          : !keyOnly && ' Its saved keys and headers are deleted.'}
      </p>
    </Confirm>
  );
}
