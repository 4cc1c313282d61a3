import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Settings } from '../../src-shared/settings/settings';
import { Row } from '../settings/layout';
import { useSetting } from '../settings/use-setting';
import { Button, IconButton } from '../ui/button';
import { CODE_FIELD } from '../ui/field';
import { handleSubmit } from '../ui/submit';

/** Reads `HOST` or `HOST:PORT` from a host or a whole URL. Returns null when the text is neither. */
function hostOf(text: string): string | null {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (!url || !/^[\w.:[\]-]+$/.test(url.hostname)) return null;
  // The URL parser drops a default port, and an entry without its port would allow every port.
  const port = url.port || /:(80|443)(\/|$)/.exec(text)?.[1];
  return port ? `${url.hostname}:${port}` : url.hostname;
}

export function PrivateAddresses({ value }: { value: Settings['web']['allowPrivate'] }): ReactNode {
  const [allowed, change] = useSetting(['web', 'allowPrivate'], value);
  const [draft, setDraft] = useState('');
  const [error, setError] = useState<string>();
  const hosts = typeof allowed === 'boolean' ? null : allowed;

  function add(): void {
    const host = hostOf(draft.trim());
    setError(host ? undefined : 'Enter a host, such as localhost:3000 or wiki.internal.');
    if (!host) return;
    change([...new Set([...(hosts ?? []), host])]);
    setDraft('');
  }

  return (
    <div>
      <Row
        label="Private addresses"
        help="Whether agents may read pages on this computer and its network."
        error={hosts ? error : undefined}
      >
        {(control) => (
          <select
            {...control}
            value={hosts ? 'listed' : String(allowed)}
            onChange={({ target }) => change(target.value === 'listed' ? [] : target.value === 'true')}
            className="field w-56 shrink-0"
          >
            <option value="false">Refuse</option>
            <option value="listed">Allow listed hosts</option>
            <option value="true">Allow all</option>
          </select>
        )}
      </Row>
      {hosts && (
        <form className="mt-2 flex flex-wrap items-center gap-1.5" onSubmit={handleSubmit(add)}>
          {hosts.map((host) => (
            <span key={host} className="flex items-center rounded-md bg-hover pl-2 font-mono text-xs">
              {host}
              <IconButton
                icon={X}
                label={`Remove ${host}`}
                onClick={() => change(hosts.filter((other) => other !== host))}
              />
            </span>
          ))}
          <input
            aria-label="Host to allow"
            spellCheck={false}
            placeholder="host or host:port"
            value={draft}
            onChange={({ target }) => setDraft(target.value)}
            className={`${CODE_FIELD} w-44`}
          />
          <Button large type="submit">
            Allow
          </Button>
        </form>
      )}
    </div>
  );
}
