import { LogIn } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { McpServerInfo, McpSignIn } from '../../src-shared/settings/mcp';
import type { KeyPlace } from '../../src-shared/settings/models';
import { act, call } from '../app/bridge';
import { UnprotectedChoice } from '../settings/project/unprotected-choice';
import { Button } from '../ui/button';
import { CopyButton } from '../ui/copy-button';
import { Notice } from '../ui/notice';
import { useServerRef } from './use-servers';

const KEPT: Record<KeyPlace, string> = {
  keychain: 'Signed in.',
  unprotected: 'Signed in. The sign-in is stored unprotected.',
  memory: 'Signed in until you quit.',
};

export function SignIn({ server, signIn }: { server: McpServerInfo; signIn: McpSignIn }): ReactNode {
  const { kept, wanted, page } = signIn;
  const ref = useServerRef(server);
  const [unprotected, setUnprotected] = useState(kept === 'unprotected');
  const [problem, setProblem] = useState<string>();
  // A server that works without a sign-in, and has never asked for one, needs no button.
  const isOffered = wanted || (kept !== null && server.state === 'failed');
  if (!kept && !isOffered && !page) return null;

  async function begin(): Promise<void> {
    setProblem(undefined);
    const result = await call('mcp.signIn', { ...ref, unprotected });
    if (!result.ok) setProblem(result.problem.message);
  }

  if (page) {
    return (
      <div className="mt-2 flex items-center gap-1.5 text-xs">
        <p className="mr-auto min-w-0 wrap-anywhere">Finish signing in at {new URL(page).host}, in your browser.</p>
        <CopyButton text={page} label="Copy the link" />
        <Button onClick={() => act('mcp.cancelSignIn', ref)}>Cancel</Button>
      </div>
    );
  }
  return (
    <div className="mt-2 flex flex-col gap-2">
      <div className="flex items-center gap-1.5 text-xs">
        {isOffered && (
          <Button variant="primary" icon={LogIn} onClick={begin}>
            {kept ? 'Sign in again' : 'Sign in'}
          </Button>
        )}
        {kept && <Button onClick={() => act('mcp.signOut', ref)}>Sign out</Button>}
        <p className="ml-1 text-muted">
          {server.state === 'needs-sign-in'
            ? server.problem
            : wanted
              ? 'Some of its tools need it.'
              : kept && KEPT[kept]}
        </p>
      </div>
      {isOffered && <UnprotectedChoice what="the sign-in" checked={unprotected} onChange={setUnprotected} />}
      {problem && <Notice tone="bad">{problem}</Notice>}
    </div>
  );
}
