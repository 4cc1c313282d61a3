import { Trophy } from 'lucide-react';
import type { ReactNode } from 'react';
import { CompareButton } from '../review/compare';
import { ResumeJudgingButton } from './card/run-buttons';
import { GroupBox, type GroupProps } from './group-box';
import { byRank } from './run-tree';

export function Attempts({ card, ...group }: GroupProps): ReactNode {
  const [first] = group.runs;
  return (
    <GroupBox
      {...group}
      icon={Trophy}
      kind={`Best of ${group.runs.length}`}
      action={first && <CompareButton run={first} />}
    >
      <ResumeJudgingButton attempts={group.runs} />
      {byRank(group.runs).map(card)}
    </GroupBox>
  );
}
