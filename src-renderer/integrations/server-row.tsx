import {
  CircleAlert,
  CircleCheck,
  CircleMinus,
  CirclePause,
  KeyRound,
  LoaderCircle,
  type LucideIcon,
  ShieldQuestion,
} from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { McpServerInfo } from '../../src-shared/settings/mcp';
import { act } from '../app/bridge';
import { Button } from '../ui/button';
import { Fold } from '../ui/fold';
import { Notice } from '../ui/notice';
import { RemoveServer } from './dependents';
import { InputsForm } from './inputs-form';
import { Proposal, spelledOut } from './proposal';
import { describeTarget, ServerForm } from './server-form';
import { ServerTools } from './server-tools';
import { SignIn } from './sign-in';
import { useServerRef } from './use-servers';

const STATES: Record<McpServerInfo['state'], { word: string; icon: LucideIcon; style: string; runs?: true }> = {
  connected: { word: 'Connected', icon: CircleCheck, style: 'text-good', runs: true },
  connecting: { word: 'Connecting', icon: LoaderCircle, style: 'text-muted motion-safe:*:animate-spin', runs: true },
  stopped: { word: 'Restarts at the next call', icon: CirclePause, style: 'text-warn', runs: true },
  failed: { word: 'Failed', icon: CircleAlert, style: 'text-bad', runs: true },
  'needs-sign-in': { word: 'Needs a sign-in', icon: KeyRound, style: 'text-warn', runs: true },
  'needs-input': { word: 'Needs a value', icon: KeyRound, style: 'text-warn' },
  'needs-approval': { word: 'Waits for approval', icon: ShieldQuestion, style: 'text-warn' },
  'per-project': { word: 'Starts with each project', icon: CirclePause, style: 'text-muted' },
  declined: { word: 'Declined', icon: CircleMinus, style: 'text-muted' },
  disabled: { word: 'Disabled', icon: CircleMinus, style: 'text-muted' },
  hidden: { word: 'Your own of this name is used', icon: CircleMinus, style: 'text-muted' },
};

export function ServerRow({ server }: { server: McpServerInfo }): ReactNode {
  const [doing, setDoing] = useState<'edit' | 'remove' | 'inputs' | null>(null);
  const ref = useServerRef(server);
  const { key, target, state, problem, proposal, signIn, inputs } = server;
  const { word, icon: Icon, style, runs } = STATES[state];
  const disabled = state === 'disabled';
  const close = (): void => setDoing(null);
  if (doing === 'edit') return <ServerForm server={server} onClose={close} />;

  return (
    <div role="group" aria-label={key}>
      <div className="flex items-center gap-1.5">
        <p className="min-w-0 truncate font-medium">{spelledOut(key)}</p>
        <p role="status" className={`mr-auto flex shrink-0 items-center gap-1 px-1.5 text-xs ${style}`}>
          <Icon />
          {state === 'needs-approval' && proposal?.changed ? 'Changed, and waits for approval' : word}
        </p>
        {target && runs && <Button onClick={() => act('mcp.test', ref)}>Test</Button>}
        {runs && inputs.length > 0 && <Button onClick={() => setDoing('inputs')}>Values</Button>}
        {!proposal && <Button onClick={() => setDoing('edit')}>Edit</Button>}
        {!proposal && target && (
          <Button onClick={() => act('mcp.switch', { key, option: 'disabled', on: !disabled })}>
            {disabled ? 'Enable' : 'Disable'}
          </Button>
        )}
        {!proposal && <Button onClick={() => setDoing('remove')}>Remove</Button>}
        {proposal && target && (runs || state === 'needs-input') && (
          <Answer server={server} approved={false} label="Withdraw approval" />
        )}
      </div>
      {state === 'needs-approval' ? (
        <Review server={server} />
      ) : (
        <p title={describeTarget(target)} className="mt-1 truncate font-mono text-xs text-muted">
          {describeTarget(target)}
        </p>
      )}
      {proposal && target && state !== 'needs-approval' && (
        <Fold id={`mcp-proposal:${key}`} summary={state === 'declined' ? 'Review it again' : 'Its entry'}>
          <Review server={server} />
        </Fold>
      )}
      {problem && (state === 'failed' || state === 'stopped') && (
        <div className="mt-2">
          <Notice tone={state === 'failed' ? 'bad' : 'warn'}>{problem}</Notice>
        </div>
      )}
      {state === 'needs-input' ? (
        <InputsForm server={server} />
      ) : (
        doing === 'inputs' && <InputsForm server={server} onClose={close} />
      )}
      {signIn && <SignIn server={server} signIn={signIn} />}
      <ServerTools server={server} />
      {doing === 'remove' && <RemoveServer server={server} onClose={close} />}
    </div>
  );
}

/** The Approve button appears only here, below the full description of what it approves. */
function Review({ server }: { server: McpServerInfo }): ReactNode {
  const { proposal, state } = server;
  if (!proposal) return null;
  return (
    <>
      <Proposal server={server} proposal={proposal} />
      {(state === 'needs-approval' || state === 'declined') && (
        <div key={proposal.digest} className="mt-2 flex gap-1.5">
          <Answer server={server} approved label="Approve" />
          {state === 'needs-approval' && <Answer server={server} approved={false} label="Decline" />}
        </div>
      )}
    </>
  );
}

function Answer({ server, approved, label }: { server: McpServerInfo; approved: boolean; label: string }): ReactNode {
  const { key, project } = useServerRef(server);
  const digest = server.proposal?.digest;
  if (!project || !digest) return null;
  return (
    <Button
      variant={approved ? 'primary' : 'plain'}
      onClick={() => act('mcp.approve', { key, project, digest, approved })}
    >
      {label}
    </Button>
  );
}
