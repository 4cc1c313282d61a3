import { type Strategy, strategySchema } from '../../src-shared/log/events';
import { ProblemError } from '../../src-shared/problem';
import { prepareTurn, type UserMessage } from '../orchestrator/conversation/begin-turn';
import type { Conversation } from '../orchestrator/conversation/conversation';
import { addresseeOf, chat, tellMain } from './chat';
import { checkMembers } from './council';
import { deliberate } from './deliberate';

/** Logs a message of the user's and starts its answer. If this throws, no message was logged. */
export function startTurn(conversation: Conversation, given: UserMessage): Promise<void> {
  return conversation.command(async (signal) => {
    const keep = /^\/compact(?:\s+|$)(.*)$/is.exec(given.text)?.[1];
    if (keep !== undefined) return compact(conversation, given, keep);

    const turn = withStrategyCommand(given);
    const addressee =
      turn.strategy === 'chat' ? addresseeOf(conversation.assigner, conversation.project.dir, turn.text) : '';
    const { warning, ...expanded } = await conversation.slashCommands.expand(turn.text, signal, addressee);
    const text = expanded.expansion ?? turn.text;
    const answer =
      turn.strategy === 'chat' ? chat(conversation, text) : byStrategy(conversation, turn.strategy, { ...turn, text });
    const begin = await prepareTurn(conversation, { ...turn, ...expanded }, signal);
    signal.throwIfAborted();
    begin();
    if (warning) conversation.journal.warn(null, warning);
    if (given.unattended) conversation.slashCommands.warnOfBrokenFiles();
    answer();
  });
}

/** `/compact` starts no turn, so it can neither take attachments nor replace an earlier message. */
function compact(
  conversation: Conversation,
  { uploads = [], replaces, unattended = false }: UserMessage,
  keep: string,
): void {
  if (uploads.length > 0) throw new ProblemError('/compact takes no attachments. Remove them, and send it again.');
  if (replaces !== undefined) throw new ProblemError('/compact cannot replace a message. Send it as a new one.');
  conversation.main.compact(keep);
  conversation.unattended = unattended;
}

function withStrategyCommand(turn: UserMessage): UserMessage {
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
  conversation.project.requireDelegation();
  if (!text) throw new ProblemError(`Write a question for the ${strategy} strategy to answer.`);
  const members = strategy === 'council' && agents?.length ? checkMembers(conversation.assigner, agents) : null;
  return () => {
    tellMain(conversation.journal, `the ${strategy} strategy is answering that message`);
    void deliberate(conversation, { strategy, question: text }, members);
  };
}
