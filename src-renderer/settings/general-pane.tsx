import type { ReactNode } from 'react';
import type { Settings } from '../../src-shared/settings/settings';
import { act } from '../app/bridge';
import { MODE_IDS, MODES } from '../composer/pickers/modes';
import { Button } from '../ui/button';
import { SelectField } from './fields/choice-fields';
import { THEMES, THINKING_LEVELS } from './fields/choice-names';
import { TextField } from './fields/typed-fields';
import { ActionRow, Section } from './layout';
import { useSettings } from './settings-store';

export function GeneralPane({ settings }: { settings: Settings }): ReactNode {
  const path = useSettings(({ file }) => file?.path ?? '');
  return (
    <Section title="General">
      <SelectField
        label="Theme"
        help="Light or dark."
        path={['theme']}
        value={settings.theme}
        options={Object.entries(THEMES)}
      />
      <SelectField
        label="Default mode"
        help={`For new chats. ${MODES[settings.mode].help}`}
        path={['mode']}
        value={settings.mode}
        options={MODE_IDS.map((id) => [id, MODES[id].name])}
      />
      <SelectField
        label="Thinking"
        help="How long a model that can reason thinks before it answers. More is slower and costs more."
        path={['thinking']}
        value={settings.thinking}
        options={Object.entries(THINKING_LEVELS)}
      />
      <TextField
        label="Editor"
        help="The command that opens a folder in a window of its own. If empty, a known editor on your PATH is used."
        path={['editor']}
        value={settings.editor}
        placeholder="code"
      />
      <ActionRow label="Settings file" help={path}>
        <Button onClick={() => act('app.revealSettings', {})}>Show in folder</Button>
      </ActionRow>
    </Section>
  );
}
