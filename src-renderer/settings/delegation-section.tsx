import type { ReactNode } from 'react';
import type { DelegationSettings } from '../../src-shared/settings/settings';
import { useRequest } from '../app/use-request';
import { modelOptions, SelectField, SwitchField, TIER_OPTIONS } from './fields/choice-fields';
import { SECONDS } from './fields/read-number';
import { ToolsetsField } from './fields/toolsets-field';
import { NumberField } from './fields/typed-fields';
import { Section } from './layout';

const LIMITS = [
  { key: 'maxSteps', label: 'Steps per subagent', help: 'Model calls. Near any limit, it is told to sum up.' },
  { key: 'timeoutSeconds', label: 'Seconds per subagent', help: 'Time in the queue does not count.', ...SECONDS },
  { key: 'runBudgetTokens', label: 'Tokens per subagent', help: 'Read and written.', optional: true },
  {
    key: 'runBudgetUsd',
    label: 'Dollars per subagent',
    help: 'Holds only for models with a known price.',
    optional: true,
    decimal: true,
  },
  {
    key: 'maxRunsPerTurn',
    label: 'Subagents per turn',
    help: 'All that one message of yours can start, at any depth.',
  },
  { key: 'budgetTokens', label: 'Tokens per turn', help: "For all of a turn's subagents together.", optional: true },
  {
    key: 'budgetUsd',
    label: 'Dollars per turn',
    help: "For all of a turn's subagents together, where the price is known.",
    optional: true,
    decimal: true,
  },
] as const;

export function DelegationSection({ delegation }: { delegation: DelegationSettings }): ReactNode {
  const models = useRequest('models.list', {});
  return (
    <Section title="Delegation" about="Changes apply without a restart.">
      <SwitchField
        label="Enable delegation"
        help="Lets the main agent hand work to subagents. Turning it off lets live ones finish."
        path={['delegation', 'enabled']}
        value={delegation.enabled}
      />
      <NumberField
        label="Max concurrent subagents"
        help="How many work at once on this computer, across all chats. The rest use a project's other machines, or wait."
        path={['delegation', 'maxConcurrent']}
        value={delegation.maxConcurrent}
        eager
      />
      <NumberField
        label="Max spawn depth"
        help="At 1 only the main agent delegates. At 2 its subagents can too."
        path={['delegation', 'maxDepth']}
        value={delegation.maxDepth}
        eager
      />
      <NumberField
        label="Ask before a fan-out above"
        help="More subagents than this at one time are shown as a plan, and wait for your approval."
        path={['delegation', 'askAbove']}
        value={delegation.askAbove}
        optional
      />
      <SelectField
        label="Subagent model"
        help="A pinned model or tier wins over what a task or an agent asks for."
        path={['delegation', 'model']}
        value={delegation.model}
        options={[['inherit', 'Inherit'], ...TIER_OPTIONS, ...modelOptions(models.value)]}
      />
      <ToolsetsField value={delegation.toolsets} />
      {LIMITS.map(({ key, ...field }) => (
        <NumberField key={key} {...field} path={['delegation', key]} value={delegation[key]} />
      ))}
    </Section>
  );
}
