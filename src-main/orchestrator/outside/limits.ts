import type { DelegationSettings } from '../../../src-shared/settings/settings';
import { hasToolset } from '../../../src-shared/settings/toolsets';
import type { OutsideAgent } from '../../models/outside/outside-agent';

const ABILITIES = { read: 'read files', terminal: 'run commands', web: 'use the web' } as const;

/** Says which limits of a run are weaker because an outside agent does its work. */
export function limitsOfSubagent(
  agent: OutsideAgent,
  hasPathRules: boolean,
  tools: readonly string[],
  settings: DelegationSettings,
): string[] {
  return [
    ...toolLimits(tools),
    ...(hasPathRules ? ['The rules for paths hold only for the edits that it asks about.'] : []),
    ...budgetLimits(agent, settings),
  ];
}

export function limitsOfMain(tools: readonly string[], asksUser: boolean): string[] {
  const unasked =
    'You are asked only what it asks Muster. It runs unasked whatever it takes to be safe, or its own settings allow.';
  return [...toolLimits(tools), ...(asksUser ? [unasked] : []), 'Whatever it leaves running ends with its answer.'];
}

function toolLimits(tools: readonly string[]): string[] {
  const denied = (['read', 'terminal', 'web'] as const).filter((toolset) => !hasToolset(tools, toolset));
  if (denied.length === 0) return [];
  const either = new Intl.ListFormat('en', { type: 'disjunction' });
  const what = either.format(denied.map((toolset) => ABILITIES[toolset]));
  return [`It has tools of its own. Muster refuses when it asks to ${what}, but it does not always ask.`];
}

function budgetLimits({ known }: OutsideAgent, settings: DelegationSettings): string[] {
  const tokens =
    known?.id === 'opencode-cli'
      ? 'It reports only the tokens of its last request, so a budget in tokens cannot hold it.'
      : 'Its tokens are counted as it reports them, so it can pass a budget by a step or two.';
  const dollars =
    known?.id === 'codex' || known?.id === 'gemini'
      ? 'It reports no cost, so a budget in dollars cannot hold it.'
      : 'Its cost is known only once it has answered, so a budget in dollars cannot stop it on the way.';
  return [tokens, ...((settings.budgetUsd ?? settings.runBudgetUsd) === null ? [] : [dollars])];
}
