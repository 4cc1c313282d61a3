import type { ReactNode } from 'react';
import type { ConversationEntry } from '../../../src-shared/conversations';
import { projectSettings, type Settings, verifyCommandOf } from '../../../src-shared/settings/settings';
import { useRequest } from '../../app/use-request';
import { Button } from '../../ui/button';
import { CodeSpans } from '../../ui/code-spans';
import { folderName } from '../../ui/format';
import { SelectField } from '../fields/choice-fields';
import { WHEN_ALREADY_FAILING } from '../fields/choice-names';
import { TextField } from '../fields/typed-fields';
import { Section } from '../layout';
import { saveSetting } from '../settings-store';
import { useSetting } from '../use-setting';
import { ProjectCheckRow } from './project-check';

/** Edits a project's verify and set-up commands, suggests some from the project's files, and offers to check them. */
export function CommandsSection({ entry, settings }: { entry: ConversationEntry; settings: Settings }): ReactNode {
  const { project } = entry;
  const own = projectSettings(settings, project);
  const proposal = useRequest('project.proposal', { conversationId: entry.id }, project).value;
  const verifyPath = ['projects', project, 'landing', 'verifyCommand'];
  const setupPath = ['projects', project, 'setupCommand'];
  const [verify, setVerify] = useSetting(verifyPath, own.landing.verifyCommand);
  const general = WHEN_ALREADY_FAILING[settings.landing.whenAlreadyFailing];

  return (
    <Section title={entry.scratch ? 'Scratch folder' : folderName(project)} about={project}>
      <div>
        <TextField
          label="Verify command"
          help="Runs on the merged result, such as npm test. Work lands by itself only if it passes."
          path={verifyPath}
          value={own.landing.verifyCommand ?? null}
          placeholder={(own.landing.verifyCommand === undefined && settings.landing.verifyCommand) || 'None'}
          takesNone
        />
        {settings.landing.verifyCommand && (
          <label className="mt-2 flex w-fit items-center gap-2 text-xs">
            <input
              type="checkbox"
              checked={verify === null}
              onChange={({ target }) => setVerify(target.checked ? null : undefined)}
            />
            No verify command in this project
          </label>
        )}
        {proposal?.verify && !own.landing.verifyCommand && proposal.verify !== verifyCommandOf(settings, project) && (
          <Suggestion lead={`Going by ${proposal.source}:`} command={proposal.verify} path={verifyPath} />
        )}
      </div>
      <div>
        <TextField
          label="Set-up command"
          help="Runs in each new worktree, to install or generate what the project needs."
          path={setupPath}
          value={own.setupCommand}
          placeholder="None"
          takesNone
        />
        {proposal?.setup && !own.setupCommand && (
          <Suggestion
            lead={proposal.needsSetup ? 'To install the dependencies:' : 'If subagents add dependencies:'}
            command={proposal.setup}
            path={setupPath}
          />
        )}
      </div>
      <ProjectCheckRow entry={entry} />
      <SelectField
        label="When verify already fails"
        help="For tests that are known to fail. A command that could not run always holds the work."
        path={['projects', project, 'landing', 'whenAlreadyFailing']}
        value={own.landing.whenAlreadyFailing}
        options={[[undefined, `Default: ${general.toLowerCase()}`], ...Object.entries(WHEN_ALREADY_FAILING)]}
      />
    </Section>
  );
}

function Suggestion({ lead, command, path }: { lead: string; command: string; path: string[] }): ReactNode {
  return (
    <div className="mt-2 flex items-center gap-3 rounded-lg bg-sunken py-1 pr-1 pl-3 text-xs">
      <p className="min-w-0 flex-1 wrap-anywhere">
        <CodeSpans text={`${lead} \`${command}\``} />
      </p>
      <Button aria-label={`Use ${command}`} onClick={() => saveSetting(path, command)}>
        Use
      </Button>
    </div>
  );
}
