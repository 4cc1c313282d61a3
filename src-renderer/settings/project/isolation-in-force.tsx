import { ShieldAlert, ShieldCheck, ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import { useRequest } from '../../app/use-request';
import { Button } from '../../ui/button';
import { openDoctor } from '../doctor/doctor-store';
import { ActionRow } from '../layout';

const KINDS = {
  sandbox: 'a sandbox',
  container: 'a container for each subagent',
  'shared-container': 'a shared container',
  none: 'no sandbox',
};

export function IsolationInForce({ project, version }: { project: string | null; version: unknown }): ReactNode {
  const { value, problem } = useRequest('isolation.probe', { project }, version);
  if (problem) {
    return (
      <ActionRow label="Commands cannot run" help={problem.message}>
        <Button onClick={openDoctor}>Check this computer</Button>
        <ShieldX className="size-5 text-bad" />
      </ActionRow>
    );
  }
  if (!value) return <ActionRow label="Checking…" help="" />;
  const enforced = value.kind === 'sandbox' || value.kind === 'container';
  return (
    <ActionRow label={`In force: ${KINDS[value.kind]}`} help={value.detail}>
      {value.kind === 'none' && <Button onClick={openDoctor}>Check this computer</Button>}
      {enforced ? <ShieldCheck className="size-5 text-good" /> : <ShieldAlert className="size-5 text-warn" />}
    </ActionRow>
  );
}
