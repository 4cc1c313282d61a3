import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Agent, AgentFields } from '../../src-shared/agents';

/** The form's changes are kept apart from the text until they are saved, so reverting one restores the exact text. */
export interface AgentDraft {
  text: string;
  fields: AgentFields;
  /** The agent that `text` defines. It is null when the text does not load, or was last edited as Markdown. */
  agent: Agent | null;
  /** The version of the file that the draft began from. */
  version: string;
}

export const BLANK_DRAFT: AgentDraft = {
  text: '---\nname: my-agent\ntools: [read]\n---\n',
  fields: {},
  agent: {
    name: 'my-agent',
    description: '',
    prompt: '',
    models: [],
    thinking: null,
    tools: ['read'],
    disallowedTools: [],
    timeoutSeconds: null,
    maxSteps: null,
    color: null,
  },
  version: '',
};

/** Holds the edits that the user has not saved, by the path of the agent's file. */
export const useAgentDrafts = create(persist<Record<string, AgentDraft>>(() => ({}), { name: 'agent-drafts' }));

export function setAgentDraft(path: string, draft: AgentDraft | null): void {
  const { [path]: _old, ...others } = useAgentDrafts.getState();
  useAgentDrafts.setState(draft ? { ...others, [path]: draft } : others, true);
}
