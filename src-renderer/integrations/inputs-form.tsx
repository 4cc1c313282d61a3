import { type ReactNode, useState } from 'react';
import type { McpServerInfo } from '../../src-shared/settings/mcp';
import { call } from '../app/bridge';
import { Form } from '../settings/form';
import { SecretField } from '../ui/field';
import { useServerRef } from './use-servers';

/** Asks for each `${input:NAME}` of an entry. `onClose` is left out when the server cannot start without the values. */
export function InputsForm({ server, onClose }: { server: McpServerInfo; onClose?: () => void }): ReactNode {
  const ref = useServerRef(server);
  const [typed, setTyped] = useState<ReadonlyMap<string, string>>(new Map());
  const inputs = Object.fromEntries(server.inputs.map(({ name }) => [name, typed.get(name) ?? '']));
  return (
    <div className="mt-2">
      <Form
        label={`Values for ${server.key}`}
        action="Save"
        secret
        submit={(unprotected) => call('mcp.enterInputs', { ...ref, inputs, unprotected })}
        onDone={() => onClose?.()}
        onCancel={onClose}
      >
        {server.inputs.map(({ name, entered }) => (
          <SecretField
            key={name}
            label={name}
            placeholder={entered ? 'Unchanged' : ''}
            value={inputs[name]}
            onChange={(text) => setTyped(new Map(typed).set(name, text))}
          />
        ))}
      </Form>
    </div>
  );
}
