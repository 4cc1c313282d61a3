import type { ReactNode } from 'react';
import { SPECIALISTS } from '../../src-shared/log/phases';
import type { Settings } from '../../src-shared/settings/settings';
import { useRequest } from '../app/use-request';
import { modelOptions, SelectField, TIER_OPTIONS } from './fields/choice-fields';
import { SECONDS } from './fields/read-number';
import { NumberField } from './fields/typed-fields';
import { Section } from './layout';

export function DebateSection({ debate }: { debate: Settings['debate'] }): ReactNode {
  const offered = modelOptions(useRequest('models.list', {}).value);
  return (
    <Section title="Debate" about="A role's model here wins over the subagent model and over the agent's own.">
      <NumberField
        label="Maximum rounds"
        help="It ends sooner when nobody has a new objection."
        path={['debate', 'maxRounds']}
        value={debate.maxRounds}
      />
      <NumberField
        label="Time limit in seconds"
        help="Holds in the middle of a round too. The answer is then written from what was said."
        path={['debate', 'timeLimitSeconds']}
        value={debate.timeLimitSeconds}
        {...SECONDS}
      />
      {['coordinator', ...SPECIALISTS].map((role) => (
        <SelectField
          key={role}
          label={`Model for the ${role}`}
          help={SPECIALISTS.includes(role) ? 'Analyses, then argues.' : 'Splits the question, and answers it.'}
          path={['debate', 'models', role]}
          value={debate.models[role]}
          options={[[undefined, 'As for any subagent'], ...TIER_OPTIONS, ...offered]}
        />
      ))}
    </Section>
  );
}
