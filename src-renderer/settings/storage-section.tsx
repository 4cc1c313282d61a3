import { type ReactNode, useState } from 'react';
import { plural } from '../../src-shared/text';
import { act } from '../app/bridge';
import { useRequest } from '../app/use-request';
import { Button } from '../ui/button';
import { formatBytes } from '../ui/format';
import { Confirm } from '../ui/modal';
import { ActionRow, Section } from './layout';

export function StorageSection(): ReactNode {
  const { value: usage, problem, reload } = useRequest('disk.usage', {});
  const [asking, setAsking] = useState(false);
  const free = (dropUnlanded: boolean): Promise<void> => act('disk.free', { dropUnlanded }).then(reload);
  const unlanded = usage?.unlanded ?? 0;

  return (
    <>
      <Section title="Storage">
        <ActionRow
          label={usage ? `${formatBytes(usage.bytes)} used` : problem ? 'Not measured' : 'Measuring…'}
          help={
            problem?.message ??
            'Snapshots and spare worktrees. What nothing needs is freed by itself, and work that has not landed is kept.'
          }
        >
          <Button onClick={() => free(false)}>Free space</Button>
        </ActionRow>
        {unlanded > 0 && (
          <ActionRow label="Work that has not landed" help={`From ${plural(unlanded, 'subagent')}, across all chats.`}>
            <Button onClick={() => setAsking(true)}>Drop it…</Button>
          </ActionRow>
        )}
      </Section>
      {asking && (
        <Confirm
          title="Drop work that has not landed?"
          action="Drop the work"
          onConfirm={() => free(true)}
          onClose={() => setAsking(false)}
        >
          <p>
            The changes of {plural(unlanded, 'subagent')} will be deleted, and cannot be brought back. Your projects are
            not touched.
          </p>
        </Confirm>
      )}
    </>
  );
}
