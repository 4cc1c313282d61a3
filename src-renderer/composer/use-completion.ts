import { type KeyboardEvent, type RefObject, useState } from 'react';
import type { AgentEntry } from '../../src-shared/agents';
import { usePushes } from '../app/use-pushes';
import { useRequest } from '../app/use-request';
import {
  agentSuggestions,
  commandSuggestions,
  isWholeCommand,
  pathSuggestions,
  strategySuggestions,
  type Suggestion,
  triggerAt,
  usageOf,
} from './completion';

export interface CompletionOptions {
  box: RefObject<HTMLTextAreaElement | null>;
  conversationId: string;
  text: string;
  /** The caret's index. It is null while the box has no focus, or has a selection. */
  caret: number | null;
  /** The agents that a message can be handed to. */
  agents: readonly AgentEntry[];
  delegating: boolean;
}

export interface Completion {
  suggestions: Suggestion[];
  active: number;
  /** A line that says why strategies or agents are not on offer, or which arguments a command takes. */
  note: string | null;
  accept: (suggestion: Suggestion) => void;
  /** Handles a key press, and returns whether the list used the key. */
  press: (event: KeyboardEvent) => boolean;
}

export function useCompletion({ box, conversationId, text, caret, agents, delegating }: CompletionOptions): Completion {
  const [dismissed, setDismissed] = useState<string | null>(null);
  const [moved, setMoved] = useState({ text, by: 0 });
  const quiet = caret === null || dismissed === text;
  const trigger = quiet ? null : triggerAt(text, caret);
  const isCommand = text.trimStart().startsWith('/');
  // The commands are read again each time that a message begins with a slash, as their files may have changed.
  const commands =
    useRequest('skills.commands', isCommand ? { conversationId } : null, usePushes('integrations')).value ?? [];
  // A failure is not shown here, because a missing project folder has a notice of its own.
  const paths =
    useRequest('files.complete', trigger?.mark === '@' ? { conversationId, query: trigger.query } : null).value ?? [];

  const query = trigger?.query ?? '';
  const delegated = !trigger?.leading
    ? []
    : trigger.mark === '/'
      ? strategySuggestions(query)
      : agentSuggestions(agents, query);
  const suggestions = [
    ...(delegating ? delegated : []),
    ...(trigger?.mark === '@' ? pathSuggestions(paths, query) : []),
    ...(trigger?.mark === '/' ? commandSuggestions(commands, query) : []),
  ];
  const note =
    !delegating && delegated.length
      ? `Delegation is off, so ${trigger?.mark === '/' ? 'strategies' : 'agents'} cannot be used. Turn it on in Settings → Advanced.`
      : quiet
        ? null
        : usageOf(commands, text);
  const active = moved.text === text && moved.by < suggestions.length ? moved.by : 0;

  function accept({ insert }: Suggestion): void {
    if (!trigger) return;
    const spaced = insert.endsWith(' ') && text[trigger.end] === ' ';
    box.current?.focus();
    box.current?.setSelectionRange(trigger.start, trigger.end + Number(spaced));
    // `execCommand` is the only way to change the text that the box's own Undo can reverse.
    document.execCommand('insertText', false, insert);
  }

  function actionFor(key: string): (() => void) | null {
    const chosen = suggestions[active];
    const move = (by: number) => () => setMoved({ text, by: (active + by + suggestions.length) % suggestions.length });
    if (key === 'Escape' && (chosen ?? note)) return () => setDismissed(text);
    if (!chosen) return null;
    if (key === 'ArrowDown' || key === 'ArrowUp') return move(key === 'ArrowDown' ? 1 : -1);
    // Enter sends the message if the path or command is already complete, or if the match is only a fuzzy one.
    const whole = trigger?.leading
      ? trigger.mark === '/' && isWholeCommand(commands, query)
      : chosen.insert === `@${query} `;
    const meant = active > 0 || (!whole && chosen.insert.toLowerCase().includes(query.toLowerCase()));
    return key === 'Tab' || (key === 'Enter' && meant) ? () => accept(chosen) : null;
  }

  function press(event: KeyboardEvent): boolean {
    const plain = !event.shiftKey && !event.ctrlKey && !event.metaKey && !event.nativeEvent.isComposing;
    const action = plain ? actionFor(event.key) : null;
    if (!action) return false;
    event.preventDefault();
    event.stopPropagation();
    action();
    return true;
  }

  return { suggestions, active, note, accept, press };
}
