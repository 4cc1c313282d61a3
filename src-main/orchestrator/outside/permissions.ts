import { isAbsolute } from 'node:path';
import type { PermissionOption, RequestPermissionResponse } from '@agentclientprotocol/sdk/unstable';
import type { Agent } from '../../../src-shared/agents';
import { previewOfEdits } from '../../../src-shared/edits';
import type { Approval } from '../../../src-shared/log/events';
import { ProblemError } from '../../../src-shared/problem';
import { hasToolset, type Toolset } from '../../../src-shared/settings/toolsets';
import { listSome, oneLine } from '../../../src-shared/text';
import { commandPrefix } from '../../tools/command-prefix';
import type { ToolContext } from '../../tools/tool';
import { obeyRules } from '../runners/path-rules';
import type { AgentCall, FileEdit } from './record/agent-call';

interface Rights extends Pick<ToolContext, 'approve' | 'shellKind' | 'folder'> {
  /** The agents whose rules for paths apply. */
  ruled: readonly Agent[];
  /** The tools that Muster's own loop would have in the agent's place. */
  tools: readonly string[];
  isConfined: boolean;
}

/** Resolves if the same call of Muster's own tools would be allowed, and throws the reason otherwise. */
export async function requirePermission(call: AgentCall, rights: Rights): Promise<void> {
  const { tools, isConfined } = rights;
  const require = (toolset: Toolset, what: string): void => {
    if (!hasToolset(tools, toolset)) throw new ProblemError(`Refused: you are not allowed to ${what} here.`);
  };
  const outside = call.paths.filter((path) => isAbsolute(path));

  if (call.changesFiles) {
    require('write', 'change files');
    if (outside.length > 0) throw new ProblemError(`Refused: ${listSome(outside)} is outside your folder.`);
    // This is the check of Muster's own file tools, so it also refuses a link that leads out, and git's own files.
    for (const path of call.paths) await obeyRules(rights.ruled, 'edit', path, await rights.folder());
    const named = call.edits.map(({ path, isDeleted }) => (isDeleted ? `Delete ${path}` : path));
    const subject = named.join('\n') || oneLine(call.title, 300);
    return rights.approve({ kind: 'change', subject, scope: 'write', preview: previewOf(call.edits) });
  }
  if (call.isCommand) {
    require('terminal', 'run commands');
    return rights.approve({
      kind: 'command',
      subject: call.command,
      scope: commandPrefix(call.command, rights.shellKind()),
    });
  }
  if (call.kind === 'fetch') return require('web', 'use the web');
  if (call.kind === 'read' || call.kind === 'search') {
    require('read', 'read files');
    // A sandbox hides what must not be read.
    if (isConfined || outside.length === 0) return;
  }
  if (call.isBookkeeping) return;
  // Nothing is known of any other tool, such as one of the agent's own MCP servers, so it is treated like one that writes.
  return rights.approve({ kind: 'mcp', subject: oneLine(call.description, 1000), scope: null });
}

function previewOf(edits: readonly FileEdit[]): Approval['preview'] {
  const files = edits
    .filter(({ parts }) => parts.length > 0)
    .map(({ path, parts }) => ({
      path,
      ...previewOfEdits(parts.map(({ before, after }) => ({ oldText: before, newText: after }))),
    }));
  const side = (key: 'before' | 'after'): string =>
    files.map((file) => (edits.length > 1 ? `[${file.path}]\n${file[key]}` : file[key])).join('\n');
  return files.length > 0 ? { before: side('before'), after: side('after') } : undefined;
}

/** "Always" is never chosen, because the agent would then stop asking, whatever the mode becomes. */
export function answerOf(options: readonly PermissionOption[], isAllowed: boolean): RequestPermissionResponse {
  const option = options.find(({ kind }) => kind === (isAllowed ? 'allow_once' : 'reject_once'));
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}
