import { type ReactNode, useState } from 'react';
import { call } from '../app/bridge';
import { Form } from '../settings/form';
import { CODE_FIELD, Field } from '../ui/field';

const EXAMPLE = JSON.stringify({ mcpServers: { tracker: { url: 'https://example.com/mcp' } } }, null, 2);

export function PasteForm({ onClose }: { onClose: () => void }): ReactNode {
  const [json, setJson] = useState('');
  return (
    <Form
      label="Paste JSON"
      action="Add"
      secret={/"(env|environment|headers|client_?secret)"/i.test(json)}
      submit={(unprotected) => call('mcp.paste', { json, unprotected })}
      onDone={onClose}
      onCancel={onClose}
    >
      <Field label="JSON from a server's instructions, or from another app">
        <textarea
          autoFocus
          required
          spellCheck={false}
          placeholder={EXAMPLE}
          value={json}
          onChange={({ target }) => setJson(target.value)}
          className={`${CODE_FIELD} h-36! resize-none py-2`}
        />
      </Field>
      <p className="text-xs text-muted">Adding a server runs its command on this computer, so read it first.</p>
    </Form>
  );
}
