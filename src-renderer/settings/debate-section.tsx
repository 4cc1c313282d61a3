import type { ReactNode } from 'react';
import { SPECIALISTS } from '../../src-shared/phases';
import type { Settings } from '../../src-shared/settings';
import { useRequest } from '../app/use-request';
import { modelOptions, SelectField, TIER_OPTIONS } from './choice-fields';
import { Section } from './layout';
import { SECONDS } from './read-number';
import { NumberField } from './typed-fields';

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
