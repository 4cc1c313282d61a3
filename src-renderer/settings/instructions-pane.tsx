import { Check, Minus, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { InstructionEntry } from '../../src-shared/instructions';
import type { Settings } from '../../src-shared/settings/settings';
import { listSome } from '../../src-shared/text';
import { useProject } from '../app/app-store';
import { act } from '../app/bridge';
import { useRequest } from '../app/use-request';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';
import { useWindowFocus } from '../ui/use-window-focus';
import { SwitchField } from './fields/choice-fields';
import { ActionRow, Section } from './layout';

export function InstructionsPane({ settings }: { settings: Settings }): ReactNode {
  const project = useProject();
  const { value, problem, reload } = useRequest('settings.instructions', { project }, settings.otherProducts);
  const personal = value?.files.filter((file) => file.personal) ?? [];
  const own = value?.files.filter((file) => !file.personal);

  // The files are read again when the window gets the focus, because the user edits them in another program.
  useWindowFocus(reload);

  return (
    <>
      {problem && <Notice tone="bad">{problem.message}</Notice>}
      <Section title="Your instructions" about="For every project. A change holds from your next message.">
        <SwitchField
          label="Use other products' home folders"
          help="Your instructions, agents, skills and commands from Claude Code, Codex, Gemini CLI, Copilot and others."
          path={['otherProducts', 'homeFolders']}
          value={settings.otherProducts.homeFolders}
        />
        <ActionRow label="Your file for Muster" help={value?.ownFile ?? ''}>
          <Button onClick={() => act('settings.revealInstructions', {}).then(reload)}>Show in folder</Button>
        </ActionRow>
        {personal.length > 0 && <Files files={personal} />}
      </Section>
      {project !== null && own && (
        <Section title="The project's instructions" about={project}>
          {own.length > 0 ? (
            <Files files={own} />
          ) : (
            <p className="text-muted">None yet. Put an AGENTS.md in the project, or in any of its folders.</p>
          )}
        </Section>
      )}
    </>
  );
}

function Files({ files }: { files: readonly InstructionEntry[] }): ReactNode {
  return (
    <ul className="flex flex-col gap-2.5">
      {files.map(({ name, inForce, detail, imports, faults }) => (
        <li key={name} className="flex gap-2 text-xs">
          {inForce ? <Check className="shrink-0 text-good" /> : <Minus className="shrink-0 text-muted" />}
          <div className="min-w-0 wrap-anywhere">
            <p className={`font-mono ${inForce ? '' : 'text-muted'}`}>{name}</p>
            <p className="text-muted">
              {inForce ? detail : `Not used. ${detail}`}
              {inForce && imports.length > 0 && ` · Imports ${listSome(imports)}`}
            </p>
            {faults.map((fault) => (
              <p key={fault} className="mt-0.5 flex gap-1.5 text-warn">
                <TriangleAlert className="shrink-0" />
                <span className="min-w-0">{fault}</span>
              </p>
            ))}
          </div>
        </li>
      ))}
    </ul>
  );
}
