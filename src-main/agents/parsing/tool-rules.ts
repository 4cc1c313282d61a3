import type { Agent } from '../../../src-shared/agents';
import { grants, TOOLSETS } from '../../../src-shared/settings/toolsets';
import type { Field } from './field-names';
import type { Entry } from './header';
import { permissions, switches } from './permissions';
import type { Reading } from './reading';
import { allowList, denyList, type Rule, WORKING_TOOLS } from './tool-lists';
import { entriesOf, flagOf, textOf } from './values';

/** In these of Claude Code's modes, a subagent works as it does in Muster. */
const USUAL_MODES = /^(default|manual|acceptEdits|dontAsk|auto)$/i;

/** Combines the fields, which can only take tools away. A rule that Muster cannot express denies the whole tool. */
export function readTools(
  fields: Map<Field, Entry>,
  reading: Reading,
): Pick<Agent, 'tools' | 'disallowedTools' | 'pathRules' | 'subagents'> {
  const { dialect, warn } = reading;
  const rules: Rule[] = [];
  const tools = fields.get('tools');
  if (tools) rules.push(entriesOf(tools) ? switches(tools, reading) : allowList(tools, reading));
  const disallowed = fields.get('disallowedTools');
  if (disallowed) rules.push(denyList(disallowed, reading));
  const permission = fields.get('permission');
  const permitted = permission && permissions(permission, (tools && rules[0]?.allow) ?? [], reading);
  if (permitted) rules.push(permitted);

  const mode = textOf(fields.get('permissionMode'));
  const plans = mode?.toLowerCase() === 'plan';
  if (mode && !plans) {
    (USUAL_MODES.test(mode) ? reading.note : warn)(
      `permissionMode "${mode}" is ignored: the conversation's mode decides.`,
    );
  }
  if (plans || flagOf(fields.get('readonly'))) {
    rules.push({ allow: WORKING_TOOLS, deny: [...TOOLSETS.write, ...TOOLSETS.terminal] });
  }
  const starts = [fields.get('agents')?.value ?? '*']
    .flat()
    .flatMap((names) => (typeof names === 'string' ? names.split(',').map((name) => name.trim()) : []))
    .filter(Boolean);
  // Gemini CLI's subagents never start others.
  if (starts.length === 0 || dialect === 'gemini') rules.push({ allow: null, deny: [...TOOLSETS.delegation] });

  const denied = [...new Set(rules.flatMap(({ deny }) => deny))];
  const [first, ...others] = rules.flatMap(({ allow }) => (allow ? [allow] : []));
  const kept = first?.filter(
    (tool) => !denied.includes(tool) && !grants(denied, tool) && others.every((allow) => allow.includes(tool)),
  );
  if (kept?.length === 0) warn('This agent has no tools. To inherit them, leave out the fields that restrict them.');
  const { pathRules = [] } = permitted ?? {};
  return {
    tools: kept ? [...new Set(kept)] : null,
    disallowedTools: denied,
    ...(pathRules.length > 0 && { pathRules }),
    ...(starts.length > 0 && !starts.includes('*') && { subagents: starts }),
  };
}
