import type { Answer, Approval } from '../../src-shared/log/events';
import { oneLine } from '../../src-shared/text';

export const QUESTIONS: Record<Approval['kind'], string> = {
  change: 'Change this file?',
  command: 'Run this command?',
  'leave-sandbox': 'Run this outside the sandbox?',
  mcp: 'Use this tool?',
  'subagent-terminal': 'Let subagents use a terminal in this project?',
};

const ANSWERS: Record<Answer, string> = {
  once: 'Allowed once',
  conversation: 'Allowed in this conversation',
  project: 'Allowed in this project',
  no: 'Declined',
};

export function describeAnswer({ kind, subject }: Approval, answer: Answer): string {
  return `${ANSWERS[answer]}: ${kind === 'subagent-terminal' ? 'a terminal for subagents' : oneLine(subject, 200)}`;
}

/** Describes what an "always" answer covers. */
export function describeScope(scope: string): string {
  return scope === 'write'
    ? 'all file changes'
    : scope.replace(/^(mcp__[\w-]+)@\w+$/, "$1, until the project's entry changes");
}
