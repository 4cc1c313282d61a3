import { setTimeout as delay } from 'node:timers/promises';
import { type Conversation, ConversationBusy } from '../conversation/conversation';
import { STOPPED_BY_USER } from '../runs/scheduler';
import { forward } from './forwarding';

const RETRY_MS = 100;

/** Runs a command once no other process holds the conversation. After `patience` aborts, it throws `ConversationBusy`. */
export async function whenFree<Value>(
  conversation: Conversation,
  patience: AbortSignal,
  act: (signal: AbortSignal) => Value | Promise<Value>,
): Promise<Value> {
  for (;;) {
    try {
      return await conversation.command(act);
    } catch (error) {
      if (!(error instanceof ConversationBusy)) throw error;
      await delay(RETRY_MS);
      if (patience.aborted) throw error;
    }
  }
}

/** Carries out the user's Stop, also where the work is in the process of `muster mcp`. */
export async function stopEverywhere(conversation: Conversation): Promise<void> {
  await conversation.stop(STOPPED_BY_USER);
  if (await forward(conversation, 'conversation.stop', { conversationId: conversation.info().id })) return;
  // Taking the conversation's lock closes what a dead process left, and throws if a live process holds it.
  await conversation.command(() => {});
}
