import type { ModelInfo } from '../../../src-shared/settings/models';
import { AGENTS_OWN_MODEL, type KnownAgent, knownAgentOf } from '../../../src-shared/settings/outside-agents';
import type { ProviderSettings } from '../../../src-shared/settings/settings';

/** An agent that Muster does not know is taken to need as much memory as a usual one. */
const USUAL_MEMORY_MIB = 500;
/** An agent manages its own context. This size only bounds what Muster sends it, such as reports and instructions. */
const ASSUMED_CONTEXT = 200_000;

/** Another maker's coding agent, as the settings describe it. */
export interface OutsideAgent {
  /** The provider's name in the settings. */
  id: string;
  name: string;
  known: KnownAgent | null;
  settings: ProviderSettings;
  /** The agent's own name for the model to use, or null to leave the choice to it. */
  model: string | null;
  memoryMiB: number;
}

export function outsideAgentOf(id: string, settings: ProviderSettings, model = AGENTS_OWN_MODEL): OutsideAgent {
  const known = knownAgentOf(settings);
  return {
    id,
    name: known?.name ?? id,
    known,
    settings,
    model: model === AGENTS_OWN_MODEL || model === '' ? null : model,
    memoryMiB: known?.memoryMiB ?? USUAL_MEMORY_MIB,
  };
}

/** Lists the agent's own choice of model, those that the settings name, and those that it has offered. */
export function listOutside(
  { id, settings }: OutsideAgent,
  offered: readonly { id: string; name: string }[],
): ModelInfo[] {
  const names = new Map(offered.map((model) => [model.id, model.name]));
  const ids = new Set([AGENTS_OWN_MODEL, ...Object.keys(settings.models ?? {}), ...names.keys()]);
  return [...ids].map((model) => describeOutside(outsideAgentOf(id, settings, model), names.get(model)));
}

/** `modelName` is what the agent calls the model, if it has said. */
export function describeOutside({ id, name, model, settings }: OutsideAgent, modelName?: string): ModelInfo {
  const modelId = model ?? AGENTS_OWN_MODEL;
  return {
    ref: `${id}/${modelId}`,
    name: model === null ? name : `${name} · ${modelName ?? model}`,
    contextWindow: settings.models?.[modelId]?.contextWindow ?? ASSUMED_CONTEXT,
    reasoning: false,
    images: true,
    price: null,
    outside: true,
  };
}
