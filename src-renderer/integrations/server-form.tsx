import { Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import {
  joinCommandLine,
  type McpServerInfo,
  type McpTarget,
  serverName,
  splitCommandLine,
} from '../../src-shared/settings/mcp';
import { useApp } from '../app/app-store';
import { call } from '../app/bridge';
import { Form } from '../settings/form';
import { Button, IconButton } from '../ui/button';
import { CODE_FIELD, InputField, SecretField } from '../ui/field';
import { clientDraftOf, ClientFields, clientOf } from './client-fields';
import { RenameNotice } from './dependents';

interface SecretRow {
  id: string;
  name: string;
  value: string;
  saved: boolean;
}

export function describeTarget(target: McpTarget | null): string {
  if (!target) return '';
  if ('url' in target) return target.url;
  // A command with no arguments may already be a whole command line, so it is quoted only if it is an absolute path.
  return target.args.length > 0 || /^([a-z]:|[\\/])/i.test(target.command)
    ? joinCommandLine([target.command, ...target.args])
    : target.command;
}

export function ServerForm({ server, onClose }: { server?: McpServerInfo; onClose: () => void }): ReactNode {
  const [name, setName] = useState(server?.key ?? '');
  const [line, setLine] = useState(describeTarget(server?.target ?? null));
  const [rows, setRows] = useState<SecretRow[]>(
    (server?.secrets ?? []).map((each) => ({ id: each, name: each, value: '', saved: true })),
  );
  const [client, setClient] = useState(clientDraftOf(server));
  const hasKeychain = useApp((state) => state.keychain);
  const staysUnprotected = server?.kept === 'unprotected' && !hasKeychain;
  const wasRemote = server?.target && 'url' in server.target && server.target.url === line;
  const remote = wasRemote || /^\s*https?:/i.test(line);
  const kind = remote ? 'Header' : 'Variable';
  const [command = '', ...args] = splitCommandLine(line);
  const change = (id: string, changed: Partial<SecretRow>): void =>
    setRows(rows.map((row) => (row.id === id ? { ...row, ...changed } : row)));

  return (
    <Form
      label={server ? `Edit ${server.key}` : 'Add server'}
      action="Save"
      secret={!staysUnprotected && (rows.some(({ value }) => value) || client.secret !== '')}
      submit={(unprotected) =>
        call('mcp.save', {
          key: server?.key ?? null,
          name,
          target: remote ? { url: line } : { command, args },
          secrets: rows
            .filter((row) => row.name || row.value)
            .map((row) => ({ name: row.name, value: row.saved && !row.value ? null : row.value })),
          client: remote && client.edited ? clientOf(client) : undefined,
          unprotected,
        })
      }
      onDone={onClose}
      onCancel={onClose}
    >
      <div className="grid grid-cols-[1fr_3fr] gap-3">
        <InputField label="Name" autoFocus required value={name} onChange={setName} />
        <InputField
          label="Command or address"
          required
          spellCheck={false}
          placeholder="npx -y some-server, or https://example.com/mcp"
          value={line}
          onChange={setLine}
          className={CODE_FIELD}
        />
      </div>
      {server?.name && name.trim() && serverName(name) !== server.name && (
        <RenameNotice server={server} to={serverName(name)} />
      )}
      {rows.map((row) => (
        <div key={row.id} className="flex items-end gap-3">
          <InputField
            label={kind}
            autoFocus={!row.saved}
            required={row.value !== ''}
            readOnly={row.saved}
            spellCheck={false}
            placeholder={remote ? 'Authorization' : 'API_TOKEN'}
            value={row.name}
            onChange={(name) => change(row.id, { name })}
            className={CODE_FIELD}
          />
          <SecretField
            label="Value"
            placeholder={row.saved ? 'Unchanged' : remote ? 'Bearer …' : ''}
            value={row.value}
            onChange={(value) => change(row.id, { value })}
          />
          <IconButton
            large
            icon={X}
            label={`Remove ${row.name || kind.toLowerCase()}`}
            onClick={() => setRows(rows.filter(({ id }) => id !== row.id))}
          />
        </div>
      ))}
      <div className="flex items-center gap-3">
        <Button
          icon={Plus}
          onClick={() => setRows([...rows, { id: crypto.randomUUID(), name: '', value: '', saved: false }])}
        >
          Add {kind.toLowerCase()}
        </Button>
        <p className="text-xs text-muted">
          {staysUnprotected
            ? 'Its values are stored unprotected, as you chose.'
            : remote
              ? 'Put a token here, or add none and sign in after saving.'
              : 'Put tokens here. Their values stay out of settings.json.'}
        </p>
      </div>
      {remote && <ClientFields server={server} draft={client} onChange={setClient} />}
    </Form>
  );
}
