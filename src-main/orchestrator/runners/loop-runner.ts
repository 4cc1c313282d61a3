import type { Reply } from '../../../src-shared/log/messages';
import type { Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { projectSettings } from '../../../src-shared/settings/settings';
import { changesFiles, grants } from '../../../src-shared/settings/toolsets';
import { oneLine } from '../../../src-shared/text';
import { reportRoom } from '../../loop/context';
import { runLoop } from '../../loop/loop';
import { Ending, type Setup } from '../../loop/run';
import { Jobs } from '../../tools/jobs';
import type { Tool } from '../../tools/tool';
import { tellInstructions } from '../prompts/instructions/deliver';
import { awaitServers, offerSearch, subagentServerTools, usesServers } from '../prompts/integrations';
import { choicesOf, withListings } from '../prompts/listings';
import { skillTools } from '../prompts/skills';
import { subagentWhereabouts } from '../prompts/surroundings';
import { subagentPrompt } from '../prompts/system-prompts';
import { brief, resumeChildren } from '../runs/briefing';
import { Limits } from '../runs/budgets';
import { delegationTools } from '../runs/delegation/delegation-tools';
import { awaitedBatches, deliverReports, idsOf, waitUnlessAddressed } from '../runs/delivery';
import type { Seat } from '../runs/permits';
import { endIfInsisting, holdToDepth } from '../runs/refusals';
import { checkOutput, HOW_TO_DECLINE, reasonForDeclining } from '../runs/structured-output';
import type { Workspace } from '../runs/work/run-workspace';
import type { Parent, Team } from '../team';
import { withPathRules } from './path-rules';

const SCHEMA_CORRECTIONS = 2;

/** Runs the loop for a subagent, within its limits, and returns its summary. */
export async function converse(
  team: Team,
  run: Run,
  workspace: Workspace,
  seat: Seat,
  controller: AbortController,
): Promise<string> {
  const { journal, services, scheduler } = team;
  const { signal } = controller;
  using limits = new Limits(team, run.id, controller);
  await using jobs = new Jobs(
    () => workspace.anotherTerminal(),
    (ending) => journal.append({ type: 'job_ended', runId: run.id, ...ending }),
  );
  const self: Parent = {
    id: run.id,
    depth: run.depth,
    model: () => run.model,
    toolNames: () => allowed().map(({ name }) => name),
    reportLimit: () => reportRoom(setup(), services.models.describe(run.model).contextWindow),
    idle: (waiting) => limits.pauseFor(seat.leaveFor(waiting)),
  };
  const delegates = run.tools.some((name) => name.startsWith('subagent'));
  const granted = [
    ...withPathRules(journal, run, workspace.watching(services.tools({ mayLeaveSandbox: false }))),
    ...(delegates ? delegationTools(team, self) : []),
  ].filter(({ name }) => run.tools.includes(name));
  const system = subagentPrompt(team, run, await subagentWhereabouts(team, run));
  const choices = choicesOf(team, run, run.tools);
  const skills = skillTools(team, run);
  const allowed = (): Tool[] => [
    ...skills,
    ...stillAllowed(team, run, [...granted, ...subagentServerTools(team, run)]),
  ];
  const setup = (): Setup => {
    const thinking = run.agent.thinking ?? services.settings.current().thinking;
    return withListings(team, run.id, { model: run.model, thinking, system, tools: allowed() }, choices);
  };
  const checkSummary = summaryChecker(team, run);

  if (usesServers(run)) await awaitServers(team, signal);
  if (run.role?.name === 'researcher') offerSearch(team);
  if (run.steps === 0) brief(journal, run, self.reportLimit());
  else if (delegates && !signal.aborted) resumeChildren(team, run.id);
  const answer = await runLoop({
    transcript: journal.transcript(run.id),
    models: services.models,
    signal,
    setup,
    compactAt: () => services.settings.current().context.compactAtTokens,
    access: {
      folder: () => workspace.forTools(),
      terminal: () => workspace.terminal(),
      jobs,
      change: (_paths, act) => act(),
      async approve({ kind, subject }) {
        if (kind === 'change' || kind === 'command') return;
        throw new ProblemError(
          `Refused: ${subject} needs the user's approval, and a subagent cannot ask. Say so in your summary.`,
        );
      },
    },
    onQueued: (admitted) => void limits.pauseFor(admitted),
    beforeRequest: () => limits.holdToBudgets(),
    beforeHistory: () => tellInstructions(team, run.id, run.model),
    beforeStep() {
      limits.check();
      if (!delegates) return holdToDepth(journal, run, services.settings.current().delegation.maxDepth);
      endIfInsisting(journal, run.id);
      deliverReports(team, self);
    },
    async beforeEnd(reply) {
      const awaited = delegates ? awaitedBatches(team, run.id).flat() : [];
      if (awaited.length === 0) return checkSummary(reply);
      await self.idle(waitUnlessAddressed(team, run.id, scheduler.settled(idsOf(awaited)), signal));
      deliverReports(team, self);
    },
  });
  const checked = run.outputSchema && checkOutput(run.outputSchema, answer);
  return checked && 'json' in checked ? checked.json : answer;
}

/** A run's tools are fixed when it is queued, but the user can still take rights away. */
function stillAllowed(team: Team, { depth, isolation }: Run, tools: readonly Tool[]): Tool[] {
  const settings = team.services.settings.current();
  const { enabled, maxDepth, toolsets } = settings.delegation;
  const { mode, project } = team.info();
  const asks = mode === 'work-along' || (mode === 'run-it-yourself' && isolation?.kind === 'none');
  return tools.filter(({ name }) => {
    if (toolsets !== 'inherit' && !grants(toolsets, name)) return false;
    if (name === 'subagent') return enabled && depth < maxDepth;
    if (name === 'terminal' && asks && !projectSettings(settings, project).subagentTerminal) return false;
    return mode !== 'read-only' || !changesFiles([name]);
  });
}

/** Asks again for a summary that is empty or off its schema, and ends the run when the chances are used up. */
function summaryChecker(team: Team, run: Run): (reply: Reply) => void {
  let asked = 0;
  const ask = (chances: number, text: string, reason: string): void => {
    if (asked++ === chances) throw new Ending('failed', reason);
    team.journal.append({ type: 'message', runId: run.id, origin: 'app', text });
  };
  return ({ text }) => {
    const declined = run.outputSchema && reasonForDeclining(text);
    if (declined) throw declining(team, run, declined);
    const checked = run.outputSchema && checkOutput(run.outputSchema, text);
    if (checked && 'fault' in checked) {
      ask(
        SCHEMA_CORRECTIONS,
        `Your answer does not satisfy the output schema: ${checked.fault}. Answer again, with the JSON alone. ${HOW_TO_DECLINE}`,
        `Its output did not satisfy the schema after ${SCHEMA_CORRECTIONS} corrections.`,
      );
    } else if (!text.trim()) {
      ask(1, 'Your reply was empty. Write your summary now.', 'It gave an empty summary, also when asked again.');
    }
  };
}

/** A sealed run's words may repeat the untrusted text that it read, so they go to the user and never to its parent. */
function declining({ journal }: Team, run: Run, words: string): Ending {
  const reason = `It declined: ${oneLine(words, 1000)}`;
  if (!run.sealedFiles) return new Ending('failed', reason);
  journal.warn(run.id, reason);
  return new Ending('failed', 'It declined to answer. It is sealed, so only the user is shown why.');
}
