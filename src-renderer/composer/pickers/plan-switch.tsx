import { ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ConversationEntry } from '../../../src-shared/conversations';
import { act } from '../../app/bridge';
import { Button } from '../../ui/button';

export function PlanSwitch({ entry: { id, planFirst = false } }: { entry: ConversationEntry }): ReactNode {
  return (
    <Button
      variant="quiet"
      icon={ListChecks}
      role="switch"
      aria-checked={planFirst}
      aria-label="Plan first"
      title={`Plan first is ${planFirst ? 'on' : 'off'}. With it on, the agent only reads until you approve its plan.`}
      className={planFirst ? 'bg-accent-wash text-accent! inset-ring inset-ring-accent/40' : ''}
      onClick={() => void act('conversation.update', { conversationId: id, planFirst: !planFirst })}
    >
      <span className="@max-lg:hidden">Plan first</span>
    </Button>
  );
}
