import { type Strategy, strategySchema } from '../../src-shared/events';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { prepareTurn, type UserMessage } from '../orchestrator/begin-turn';
import { requireDelegation } from '../orchestrator/briefing';
import type { Conversation } from '../orchestrator/conversation';
import { delegate } from '../orchestrator/delegate';
import { outputPath } from '../tools/saved-output';
import { briefOf, imagesOfTurn } from './brief';
import { checkMembers } from './council';
import { deliberate } from './deliberate';

/** Takes a message of the user's and sets its answer going. If it throws, no message was logged. */
export function startTurn(conversation: Conversation, given: UserMessage): Promise<void> {
  return conversation.command(async (signal) => {
    const turn = withSlashCommand(given);
    const answer =
      turn.strategy === 'chat' ? chat(conversation, turn.text) : byStrategy(conversation, turn.strategy, turn);
    const begin = await prepareTurn(conversation, turn, signal);
    signal.throwIfAborted();
    begin();
    answer();
  });
}

function withSlashCommand(turn: UserMessage): UserMessage {
  const [, word = '', text = ''] = /^\/(\w+)(?:\s+|$)(.*)$/s.exec(turn.text) ?? [];
  const strategy = strategySchema.safeParse(word.toLowerCase()).data;
  if (!strategy) return turn;
  if (!text) throw new ProblemError(`Write your question after /${strategy}.`);
  return { ...turn, text, strategy };
}

function byStrategy(
  conversation: Conversation,
  strategy: Exclude<Strategy, 'chat'>,
  { text, agents }: UserMessage,
): () => void {
  requireDelegation(conversation);
  if (!text) throw new ProblemError(`Write a question for the ${strategy} strategy to answer.`);
  const members = strategy === 'council' && agents?.length ? checkMembers(conversation, agents) : null;
  return () => {
    tellMain(conversation, `the ${strategy} strategy is answering that message`);
    void deliberate(conversation, { strategy, question: text }, members);
  };
}

/** A message that begins with `@name` goes to that agent. Any other word after an `@` is ordinary text. */
function chat(conversation: Conversation, text: string): () => void {
  const { journal, scheduler, main, services } = conversation;
  const [, name = '', goal = ''] = /^@([^\s,:]+)[\s,:]*(.*)$/s.exec(text) ?? [];
  const agent = name ? services.agents.find(conversation.info().project, name) : null;
  if (!agent) return () => main.wake();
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

function tellMain({ journal }: Conversation, what: string): void {
  journal.append({
    type: 'message',
    runId: null,
    origin: 'notice',
    text: `From the app: ${what}, so do not act on it yourself.`,
  });
}
