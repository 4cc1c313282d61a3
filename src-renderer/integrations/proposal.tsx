import type { ReactNode } from 'react';
import { joinCommandLine, type McpProposal, type McpServerInfo } from '../../src-shared/settings/mcp';
import { FactList } from '../ui/fact-list';

/** Spells out line breaks, long runs of spaces and direction marks, behind which a project's entry could hide text. */
export function spelledOut(text: string): string {
  return text
    .replaceAll(/[\p{C}\p{Zl}\p{Zp}]|[^\S ]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`)
    .replaceAll(/ {9,}/g, (spaces) => `[${spaces.length} spaces]`);
}

/** Shows everything that a project's server would run and be given, with nothing cut short. */
export function Proposal({ server, proposal }: { server: McpServerInfo; proposal: McpProposal }): ReactNode {
  const { target, inputs } = server;
  if (!target) return null;
  const remote = 'url' in target;
  const line = remote
    ? target.url
    : target.args.length > 0
      ? joinCommandLine([target.command, ...target.args])
      : target.command;
  const asLines = (lines: string[]): string => lines.map(spelledOut).join('\n');
  const facts = {
    [remote ? 'Connects to' : 'Runs']: asLines([line]),
    'In the folder': proposal.folder !== null && asLines([proposal.folder]),
    [remote ? 'Sends' : 'Sets']: asLines(
      proposal.values.map(([name, value]) => `${name}${remote ? ': ' : '='}${value}`),
    ),
    'Gets your variables': asLines(proposal.variables),
    'Gets the files': asLines(proposal.files),
    'Asks you for': asLines(inputs.map(({ name }) => name)),
    'Named in': asLines([proposal.file]),
  };
  return (
    <div className="mt-2 rounded-lg bg-sunken px-3 py-2 text-xs">
      <FactList facts={facts} className="gap-x-4 [&_dd]:font-mono [&_dd]:whitespace-pre-wrap" />
      <p className="mt-2 text-muted">
        {remote
          ? 'Agents can send it whatever they have read.'
          : 'It runs as you, outside the sandbox, and also gets those of your variables that do not look like credentials. Approving trusts the code that it runs, also when that changes.'}
      </p>
    </div>
  );
}
