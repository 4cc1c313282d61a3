import type { RunSpec } from '../../../src-shared/log/runs';
import type { Mode } from '../../../src-shared/settings/settings';
import { changesFiles } from '../../../src-shared/settings/toolsets';
import { outputInstruction } from '../runs/structured-output';
import type { Team } from '../team';
import delegating from './delegating.md?raw';
import { instructionsPrompt } from './instructions/deliver';
import main from './main.md?raw';
import { namedSkillsPrompt } from './skills';
import subagent from './subagent.md?raw';
import worktree from './worktree.md?raw';

const MODES: Record<Mode, string> = {
  'read-only': 'Read Only. Neither you nor a subagent can change files or run commands.',
  'work-along':
    "Work Along. The app asks the user before your changes and commands, and subagents' work waits for review.",
  'run-it-yourself':
    "Run It Yourself. Your terminal is confined to the project, and subagents' clean work lands by itself.",
  'hands-off':
    "Hands Off. Nothing asks the user, so take care with whatever cannot be undone. Subagents' clean work lands by itself.",
};

const SYSTEMS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: 'macOS',
  win32: 'Windows, with PowerShell',
  linux: 'Linux',
};

function joined(parts: readonly (string | false | null)[]): string {
  return parts.flatMap((part) => (part ? [part.trim()] : [])).join('\n\n');
}

function surroundings(): string {
  return `The system is ${SYSTEMS[process.platform] ?? process.platform}. Today is ${new Date().toDateString()}.`;
}

export function mainPrompt(team: Team, tools: readonly string[], whereabouts: string): string {
  const { project, scratch, mode } = team.info();
  return joined([
    main,
    tools.includes('subagent') ? delegating : 'Delegation is off in the settings, so do all work yourself.',
    '# This conversation',
    scratch ? 'The user chose no project, so you work in a scratch folder.' : `The project folder is ${project}.`,
    `The mode is ${MODES[mode]}`,
    tools.includes('web_fetch') &&
      !tools.includes('web_search') &&
      'Web search is not set up, so only known addresses can be fetched. Tell the user that before you delegate research on the web.',
    surroundings(),
    whereabouts,
    instructionsPrompt(team, team.main.model()),
  ]);
}

/** It holds nothing that differs between siblings, so that the provider's cache serves all but the first of them. */
export function subagentPrompt(team: Team, run: RunSpec, whereabouts: string): string {
  return joined([
    run.agent.prompt,
    subagent,
    changesFiles(run.tools) && worktree,
    run.tools.includes('subagent') && delegating,
    run.outputSchema && outputInstruction(run.outputSchema),
    surroundings(),
    whereabouts,
    !run.sealedFiles && instructionsPrompt(team, run.model),
    namedSkillsPrompt(team, run),
    sharesContext(run) && run.context && `# Context\n\n${run.context}`,
  ]);
}

/** A judge's context is other models' work, which must not get the standing of a system prompt. */
function sharesContext({ group }: RunSpec): boolean {
  return group !== null && group.kind !== 'judge';
}

export function taskMessage(run: RunSpec): string {
  return joined([
    run.goal,
    !sharesContext(run) && run.context && `Context:\n${run.context}`,
    run.sealedFiles && `The files that you can read:\n${run.sealedFiles.join('\n')}`,
  ]);
}
