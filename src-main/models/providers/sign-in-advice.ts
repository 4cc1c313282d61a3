import { cloudAdvice } from '../clouds/advice';
import type { Advice, Wire } from '../requests/wire';

/** Returns the cause and the cure of a refusal that is due to the provider's set-up. `text` is its answer. */
export function signInAdvice({ provider, head, signInFault }: Wire, text: string, modelId = ''): Advice | null {
  if (!head || head.ok) return signInFault;
  if (provider.cloud) return cloudAdvice(provider.cloud, { provider, status: head.status, text, modelId });
  if (!text.includes('anthropic-workspace-id')) return null;
  return {
    reason: `${provider.name} needs to be told a valid workspace for this key`,
    cure: 'Add the header anthropic-workspace-id to the provider in Settings → Models. The Claude Console lists the ids under Workspaces.',
  };
}
