import type { Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { hasToolset } from '../../../src-shared/settings/toolsets';
import type { Models } from '../../models/models';
import type { OutsideAgent } from '../../models/outside/outside-agent';
import { limitsOfSubagent } from '../outside/limits';
import { requireNetwork } from '../outside/process/start';
import { runOutside } from '../outside/run-outside';
import { SERVED_REPORT_LIMIT } from '../outside/served-calls';
import { needsApproval } from '../policy';
import { beginJob, type DutyUses } from './duties';
import { ruledAgents } from './path-rules';
import type { Job, Runner } from './runner';

interface Uses extends DutyUses {
  models: Models;
}

/** Has an outside agent do a subagent's work, inside the run's sandbox. */
export class OutsideRunner implements Runner {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  async run(job: Job): Promise<string> {
    const { journal, project, models, prompts } = this.#uses;
    const { spec: run, workspace, transcript, signal } = job;
    const agent = models.outside(run.model);
    if (!agent) throw new ProblemError(`${run.model} is no longer an outside agent. Resume the run.`, 'models');
    const isConfined = run.isolation?.kind !== 'none';
    this.#requireFit(agent, run, isConfined);
    await using duties = await beginJob(this.#uses, job, () => SERVED_REPORT_LIMIT);
    const toolNames = (): string[] => duties.setup().tools.map(({ name }) => name);
    const ruled = ruledAgents(journal, run);
    const readOnly = !hasToolset(toolNames(), 'write');
    const { machine } = run;
    const allowed = project.ownSettings().sandbox.variables;

    const answer = await runOutside({
      agent,
      model: run.model,
      thinking: run.agent.thinking,
      journal,
      project,
      transcript,
      signal,
      terminal: await workspace.terminal(),
      isConfined,
      hasOwnLoopback: machine !== undefined || (isConfined && run.isolation?.kind !== 'sandbox'),
      elsewhere: machine === undefined ? undefined : { machine, isPod: run.isolation?.kind === 'container', allowed },
      readOnly,
      mode: isConfined ? 'confined' : readOnly ? 'asking' : 'unconfined',
      trustsProject: isConfined,
      setup: duties.setup,
      access: () => duties.access,
      limits: limitsOfSubagent(agent, ruled.length > 0, toolNames(), project.settings().delegation),
      ruled,
      checkLimits() {
        duties.checkLimits();
        if (readOnly || hasToolset(toolNames(), 'write')) return;
        throw new ProblemError('It was ended, because it may no longer change files. Resume it to go on without that.');
      },
      beforePrompt() {
        duties.deliverReports();
        prompts.tellInstructions(run.id, run.model, workspace.dir);
      },
      beforeEnd: duties.beforeEnd,
    });
    return duties.summaryOf(answer);
  }

  #requireFit(agent: OutsideAgent, run: Run, isConfined: boolean): void {
    const { project } = this.#uses;
    if (run.sealedFiles) {
      const message = `${agent.name} cannot do a sealed task, because Muster cannot take its own tools away. Use another model.`;
      throw new ProblemError(message, 'models');
    }
    requireNetwork(agent, run.isolation?.network ?? true);
    if (isConfined || !needsApproval(project.policy(), 'subagent-terminal', false)) return;
    if (project.ownSettings().subagentTerminal) return;
    throw new ProblemError(
      `${agent.name} can run commands unasked, and no sandbox would hold it ${run.machine === undefined ? 'here' : `on ${run.machine}`}. Allow subagents a terminal in Settings → Project, or use another model.`,
      'project',
    );
  }
}
