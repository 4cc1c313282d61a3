import type { Problem } from '../../src-shared/problem';
import { grouped, plural } from '../../src-shared/text';
import type { Target } from './catalogue';

const OLLAMA_DEFAULT = 4096;

/** Ollama drops what does not fit its context and says nothing. The only sign is that it read too few tokens. */
export function heldContextWarning({ provider }: Target, sent: number, read: number): Problem | null {
  if (provider.kind !== 'openai-compatible' || read < OLLAMA_DEFAULT / 4) return null;
  const isAtLimit = [read, read + 1].some((count) => Number.isInteger(Math.log2(count))) && sent > read * 1.1;
  const lostMessages = read < OLLAMA_DEFAULT && sent > OLLAMA_DEFAULT && sent > read * 1.5;
  if (!isAtLimit && !lostMessages) return null;
  return {
    message:
      `${provider.name} read only ${plural(read, 'token')} of about ${grouped(sent)}, so the model is missing part of the conversation. ` +
      'Give the server a larger context: for Ollama, set OLLAMA_CONTEXT_LENGTH to 32768 or more and restart it.',
    fix: 'models',
  };
}
