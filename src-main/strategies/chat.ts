import { messageOf, ProblemError } from '../../src-shared/problem';
import { readMention } from '../agents/mention';
import type { Conversation } from '../orchestrator/conversation/conversation';
import { requireDelegation } from '../orchestrator/runs/briefing';
import { delegate } from '../orchestrator/runs/delegation/delegate';
import { outputPath } from '../tools/saved-output';
import { briefOf, imagesOfTurn } from './brief';
import { tellMain } from './tell-main';

/** The start of a message that names an agent, as it was typed. It is empty when the message is for the main agent. */
export function addresseeOf(conversation: Conversation, text: string): string {
  const { project } = conversation.info();
  const mention = readMention(text, project, () => conversation.services.agents.list(project));
  return mention ? text.slice(0, text.length - mention.goal.length) : '';
}

/** A message that begins with `@name` goes to that agent. One that begins with `@path` is ordinary text. */
export function chat(conversation: Conversation, text: string): () => void {
  const { journal, scheduler, main, services } = conversation;
  const { project } = conversation.info();
  const mention = readMention(text, project, () => services.agents.list(project));
  if (!mention) return () => main.wake();
  const { agent, goal } = mention;
  requireDelegation(conversation);
  if (!goal) throw new ProblemError(`Write what ${agent.name} should do after its name.`);

  return () => {
    tellMain(conversation, `that message has gone straight to ${agent.name}, whose report you will get`);
    const images = imagesOfTurn(journal.events).map(({ id }) => outputPath(id));
    const task = { goal, agent: agent.name, context: briefOf(journal.events), images };
    void scheduler.plan(null, [], async (signal) => {
      await delegate(conversation, main, [task], signal).catch((error: unknown) => {
        const notice = `From the app: ${agent.name} did not take that message after all. ${messageOf(error)}`;
        journal.append({ type: 'message', runId: null, origin: 'notice', text: notice });
        throw error;
      });
    });
  };
}
