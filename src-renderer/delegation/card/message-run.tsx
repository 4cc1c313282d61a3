import type { ComponentProps, ReactNode } from 'react';
import { here } from '../../app/app-store';
import { act } from '../../app/bridge';
import { SendBox } from '../../ui/send-box';

interface Props extends Omit<ComponentProps<typeof SendBox>, 'onSend'> {
  runId: string;
  onSent?: () => void;
}

/** A box for writing to one subagent. */
export function MessageRun({ runId, onSent, ...box }: Props): ReactNode {
  async function send(text: string): Promise<boolean> {
    const { ok } = await act('run.message', { ...here(), runId, text });
    if (ok) onSent?.();
    return ok;
  }
  return <SendBox {...box} onSend={send} />;
}
