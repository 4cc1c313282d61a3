import { type ReactNode, useState } from 'react';
import type { AgentCheck, AgentForm } from '../../../src-shared/commands/outside';
import { knownAgentOf } from '../../../src-shared/settings/outside-agents';
import type { ProviderSettings } from '../../../src-shared/settings/settings';
import { call } from '../../app/bridge';
import { Form } from '../../settings/form';
import { useSettings } from '../../settings/settings-store';
import { LinesField } from '../../ui/field';
import { TextField } from '../provider-fields';
import { RenameNotice } from '../provider-uses';

interface Props {
  /** The provider to edit, or null to add one. */
  id: string | null;
  onSaved: (id: string, check: AgentCheck) => void;
  onCancel: () => void;
}

function formOf(id: string | null, entry: Partial<ProviderSettings> = {}): AgentForm {
  const { command = '', args = [], env = {}, stateDirs = [], maxConcurrent = '' } = entry;
  return {
    id,
    name: id ?? '',
    command,
    args: args.join('\n'),
    env: Object.entries(env)
      .map(([name, value]) => `${name}=${value}`)
      .join('\n'),
    stateDirs: stateDirs.join('\n'),
    maxConcurrent: String(maxConcurrent),
  };
}

export function AgentEditor({ id, onSaved, onCancel }: Props): ReactNode {
  const entry = useSettings(({ file }) => (id === null ? undefined : file?.settings.providers[id]));
  const [edits, setEdits] = useState<Partial<AgentForm>>({});
  const form = { ...formOf(id, entry), ...edits };
  const name = form.name.trim() || (id ?? '');
  const usualDirs = knownAgentOf({ command: form.command, args: form.args.split('\n') })?.stateDirs;
  const bind = (key: Exclude<keyof AgentForm, 'id'>): Bound => ({
    value: form[key],
    onChange: (text) => setEdits({ ...edits, [key]: text }),
  });

  function cancel(): void {
    if (name) void call('providers.cancel', { provider: id ?? name });
    onCancel();
  }

  return (
    <Form
      label={id === null ? 'Another agent' : `Edit ${id}`}
      action="Test and save"
      secret={false}
      submit={() => call('outside.save', form)}
      onDone={(check) => onSaved(name, check)}
      onCancel={cancel}
    >
      <div className="grid grid-cols-[1fr_2fr_1fr] gap-3">
        <TextField label="Name" placeholder="my-agent" autoFocus {...bind('name')} />
        <TextField label="Command" placeholder="A program's name or path" {...bind('command')} />
        <TextField label="Most at once" placeholder="By memory" {...bind('maxConcurrent')} />
      </div>
      <LinesField label="Arguments, one on each line" placeholder="--acp" {...bind('args')} />
      <LinesField label="Variables, one on each line" placeholder="NAME=VALUE" {...bind('env')} />
      <LinesField
        label="State folders, one on each line"
        placeholder={usualDirs?.join('\n') ?? '~/.my-agent'}
        {...bind('stateDirs')}
      />
      <p className="text-xs text-muted">
        The agent keeps its sign-in and its sessions in its state folders. Variables are saved as plain text, so write a
        secret as {'${NAME}'} to take it from your environment.
      </p>
      {id !== null && name !== id && <RenameNotice provider={id} />}
    </Form>
  );
}

interface Bound {
  value: string;
  onChange: (text: string) => void;
}
