import type { Settings } from '../../../src-shared/settings/settings';

interface Reference {
  /** The setting's name, as Settings shows it. */
  label: string;
  path: string[];
  value: string;
}

const TIERS = { low: 'Low tier', med: 'Medium tier', high: 'High tier' };

/** Lists every setting that names a model. */
export function settingsNaming({ model, tiers, delegation, debate }: Settings): Reference[] {
  return [
    { label: 'Default model', path: ['model'], value: model },
    ...(['low', 'med', 'high'] as const).map((tier) => ({
      label: TIERS[tier],
      path: ['tiers', tier],
      value: tiers[tier],
    })),
    { label: 'Subagent model', path: ['delegation', 'model'], value: delegation.model },
    ...Object.entries(debate.models).map(([role, value]) => ({
      label: `Debate model for ${role}`,
      path: ['debate', 'models', role],
      value,
    })),
  ].flatMap(({ value, ...place }) => (value ? [{ ...place, value }] : []));
}

export function renamedRef(ref: string, from: string, to: string): string {
  return ref.startsWith(`${from}/`) ? to + ref.slice(from.length) : ref;
}
