import type { ReactNode } from 'react';
import type { ServerForm } from '../../src-shared/commands/integrations';
import type { McpServerInfo } from '../../src-shared/settings/mcp';
import { CODE_FIELD, InputField, SecretField } from '../ui/field';
import { Fold } from '../ui/fold';

interface ClientDraft {
  id: string;
  secret: string;
  port: string;
  edited: boolean;
}

export function clientDraftOf(server: McpServerInfo | undefined): ClientDraft {
  const client = server?.signIn?.client;
  return { id: client?.id ?? '', secret: '', port: String(client?.port ?? ''), edited: false };
}

export function clientOf({ id, secret, port }: ClientDraft): ServerForm['client'] {
  return { id, secret: secret || null, port: port ? Number(port) : null };
}

interface Props {
  server: McpServerInfo | undefined;
  draft: ClientDraft;
  onChange: (draft: ClientDraft) => void;
}

/** These fields are for a service that allows sign-in only through a client that the user has registered with it. */
export function ClientFields({ server, draft, onChange }: Props): ReactNode {
  const saved = server?.signIn?.client;
  const change = (changed: Partial<ClientDraft>): void => onChange({ ...draft, ...changed, edited: true });
  return (
    <Fold id={`mcp-client:${server?.key}`} summary="Your own sign-in client" startsOpen={Boolean(saved)}>
      <div className="grid grid-cols-[2fr_2fr_1fr] gap-3">
        <InputField
          label="Client ID"
          required={draft.secret !== ''}
          spellCheck={false}
          value={draft.id}
          onChange={(id) => change({ id })}
          className={CODE_FIELD}
        />
        <SecretField
          label="Client secret, if it has one"
          placeholder={saved?.hasSecret ? 'Unchanged' : ''}
          value={draft.secret}
          onChange={(secret) => change({ secret })}
        />
        <InputField
          label="Port"
          inputMode="numeric"
          pattern="\d{1,5}"
          title="A number from 1 to 65535"
          value={draft.port}
          onChange={(text) => change({ port: text.trim() })}
          className={CODE_FIELD}
        />
      </div>
      <p className="mt-1.5 text-xs text-muted">
        Few services need this. Register the client there, with the redirect address http://localhost:
        {draft.port || 'PORT'}/callback.
      </p>
    </Fold>
  );
}
