import type { ReactNode } from 'react';
import { type ProjectSettings, sandboxPathSchema, variableNameSchema } from '../../../src-shared/settings/settings';
import { useRequest } from '../../app/use-request';
import { ListField } from '../fields/list-field';
import { Section } from '../layout';

export function SandboxSection({
  project,
  allowed,
}: {
  project: string;
  allowed: ProjectSettings['sandbox'];
}): ReactNode {
  const credentials = useRequest('settings.credentialFiles', {});
  const paths = [...allowed.readable, ...allowed.writable];
  const ineffective = useRequest('settings.ineffectivePaths', { project, paths }).value;
  const at = (key: string): string[] => ['projects', project, 'sandbox', key];
  return (
    <Section
      title="Sandbox"
      about="What this project's confined commands may have. A model can see whatever they can read."
    >
      <ListField
        label="Readable paths"
        help="Naming a hidden credential file shows it, as a private registry needs."
        path={at('readable')}
        values={allowed.readable}
        ineffective={ineffective}
        schema={sandboxPathSchema}
        placeholder="~/path"
        offers={credentials.value}
      />
      <ListField
        label="Writable paths"
        help="Writes here reach your own files, and Undo does not take them back."
        path={at('writable')}
        values={allowed.writable}
        ineffective={ineffective}
        schema={sandboxPathSchema}
        placeholder="~/path"
      />
      <ListField
        label="Variables"
        help="Names that are passed on although they look like credentials."
        path={at('variables')}
        values={allowed.variables}
        schema={variableNameSchema}
        placeholder="NPM_TOKEN"
      />
    </Section>
  );
}
