import { messageOf, ProblemError } from '../../src-shared/problem';
import { readMention } from '../agents/mention';
import type { Journal } from '../orchestrator/conversation/journal';
import type { MainAgent } from '../orchestrator/conversation/main-agent/main-agent';
import type { Plans } from '../orchestrator/plans/plans';
import type { OpenProject } from '../orchestrator/projects/open-project';
import type { Assigner } from '../orchestrator/runs/delegation/assigner';
import type { Delegator } from '../orchestrator/runs/delegation/delegator';
import type { Scheduler } from '../orchestrator/runs/scheduler';
import { outputPath } from '../tools/saved-output';
import { briefOf, imagesOfTurn } from './brief';

interface Uses {
  journal: Journal;
  project: OpenProject;
  scheduler: Scheduler;
  assigner: Assigner;
  delegator: Delegator;
  plans: Plans;
  main: MainAgent;
}

/** Returns the start of a message that names an agent, as typed. It is empty when the message is for the main agent. */
export function addresseeOf(assigner: Assigner, dir: string, text: string): string {
  const mention = readMention(text, dir, () => assigner.library());
  return mention ? text.slice(0, text.length - mention.goal.length) : '';
}

/** A message that begins with `@name` goes to that agent. One that begins with `@path` is ordinary text. */
export function chat(uses: Uses, text: string): () => void {
  const { journal, project, scheduler, assigner, delegator, plans, main } = uses;
  const mention = readMention(text, project.dir, () => assigner.library());
  if (!mention) return () => main.wake();
  const { agent, goal } = mention;
  project.requireDelegation();
  if (!goal) throw new ProblemError(`Write what ${agent.name} should do after its name.`);

  return () => {
    const { onlyReads } = plans;
    const where = onlyReads
      ? `is shown to the user as a plan for ${agent.name}, whose report you will get if they approve it`
      : `has gone straight to ${agent.name}, whose report you will get`;
    tellMain(journal, `that message ${where}`);
    const images = imagesOfTurn(journal.events).map(({ id }) => outputPath(id));
    const task = { goal, agent: agent.name, context: briefOf(journal.events), images };
    void scheduler.coordinate(null, [], async (signal) => {
      const taken = onlyReads
        ? plans.propose(main, { tasks: [task] }, signal)
        : delegator.delegate(main, [task], signal);
      await taken.catch((error: unknown) => {
        const notice = `From the app: ${agent.name} did not take that message after all. ${messageOf(error)}`;
        journal.append({ type: 'message', runId: null, origin: 'notice', text: notice });
        throw error;
      });
    });
  };
}

/** Tells the main agent that someone else answers the user's message. */
export function tellMain(journal: Journal, what: string): void {
  journal.append({
    type: 'message',
    runId: null,
    origin: 'notice',
    text: `From the app: ${what}, so do not act on it yourself.`,
    topic: 'handed_over',
  });
}
