import type { Wire } from './wire';

export interface Advice {
  reason: string;
  cure: string;
}

/** The cause and the cure of a refusal that the provider's set-up must change for. `text` is the provider's answer. */
export function signInAdvice({ provider }: Wire, text: string, _modelId?: string): Advice | null {
  if (!text.includes('anthropic-workspace-id')) return null;
  return {
    reason: `${provider.name} needs to be told a valid workspace for this key`,
    cure: 'Add the header anthropic-workspace-id to the provider in Settings → Models. The Claude Console lists the ids under Workspaces.',
  };
}
