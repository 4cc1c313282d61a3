import { isDeepStrictEqual } from 'node:util';
import type { PathRule } from '../../../src-shared/agents';
import { grants, TOOLSETS } from '../../../src-shared/settings/toolsets';
import type { Entry } from './header';
import type { Reading } from './reading';
import { allowed, allowList, denied, type Rule, WORKING_TOOLS } from './tool-lists';
import { isIncidental, toolsNamed } from './tool-names';
import { entriesOf, flagOf, isBlank, textOf, wrong } from './values';

const ANYTHING = /^(\*+|\*\*\/\*+)$/;

type Switch = [name: string, isOn: boolean];

/** Reads OpenCode's map of switches, such as `tools: {bash: false}`. */
export function switches(entry: Entry, reading: Reading): Rule {
  const all = (entriesOf(entry) ?? []).map((each): Switch => [each.key, flagOf(each)]);
  const names = all.map(([name]) => name);
  if (all.some(([, isOn]) => !isOn)) {
    // OpenCode has one permission for these three tools, and the last of their switches sets it.
    const last = all.findLast(([name]) => /^(write|edit|patch)$/.test(name));
    if (reading.dialect !== 'opencode' || !last) return onAndOff(entry, all, reading);
    const alone = all.map(([name, isOn]): Switch =>
      isOn ? [name, isOn] : [name === 'edit' ? 'edit_file' : name, isOn],
    );
    return onAndOff(entry, last[1] ? alone.filter(([name]) => name !== 'patch') : [...all, ['edit', false]], reading);
  }
  // With nothing switched off, the map looks like an allow list, and its author may count on that.
  if (reading.dialect !== 'opencode' || names.includes('*')) {
    return allowList({ ...entry, value: names.includes('*') ? '*' : names }, reading);
  }
  const allow = [...TOOLSETS.read, ...allowed(names, reading)];
  const withheld = ['write', 'terminal'].filter((set) => !allow.some((tool) => grants([set], tool)));
  if (withheld.length > 0) {
    reading.warn(
      `OpenCode would also allow what is not listed. Here it has no ${withheld.join(' or ')} tools until you switch them on.`,
    );
  }
  return { allow, deny: [] };
}

/** Reads OpenCode's `permission: {edit: {"*.pem": deny}, bash: allow}`. `listed` is what `tools` allows. */
export function permissions(
  entry: Entry,
  listed: readonly string[],
  reading: Reading,
): Rule & { pathRules: PathRule[] } {
  const all: Switch[] = [];
  const pathRules: PathRule[] = [];
  const entries = isBlank(entry.value) ? [] : (entriesOf(entry) ?? [{ ...entry, key: '*' }]);
  const edit = entries.find(({ key }) => key === 'edit');
  // Outside OpenCode, "*" is the default wherever it stands.
  if (reading.dialect !== 'opencode') entries.sort((a, b) => Number(b.key === '*') - Number(a.key === '*'));
  for (const each of entries) {
    const { key } = each;
    // OpenCode has no permission named `write`, but people repeat the rules of `edit` under it.
    if (key === 'write' && isDeepStrictEqual(each.value, edit?.value)) continue;
    const answers = answersOf(each, entry, all.findLast(([name]) => name === '*')?.[1] ?? true);
    const allows = answers.filter(({ answer }) => answer === 'allow').length;
    const isPartial = allows > 0 && allows < answers.length;
    const isByPath = isPartial && (key === 'read' || key === 'edit');
    if (isByPath) {
      pathRules.push(
        ...answers.map(({ pattern, answer }): PathRule => ({ action: key, pattern, allow: answer === 'allow' })),
      );
    }
    all.push([key, isByPath || allows === answers.length]);
    if (!restrictsAnything(key)) continue;
    if (isPartial && !isByPath) {
      reading.warn(`Muster cannot grant part of a tool, so the permission "${key}" counts as deny.`);
    } else if (answers.some(({ answer }) => answer === 'ask')) {
      reading.warn(`A subagent cannot ask, so "ask" counts as deny in the permission "${key}".`);
    }
  }
  const restricts = all.some(([name, isOn]) => !isOn && restrictsAnything(name));
  const { allow, deny } = restricts ? onAndOff(entry, all, reading, listed) : { allow: null, deny: [] };
  // Git's history would give away the files that the rules hide, and OpenCode has no such way round them.
  const hidesFiles = deny.includes('read_file') || pathRules.some(({ action }) => action === 'read');
  return { allow, deny: hidesFiles ? [...deny, 'git_read'] : deny, pathRules };
}

function restrictsAnything(permission: string): boolean {
  return permission === 'skill' || !isIncidental(permission);
}

/** Returns the rules that can decide, which are the last rule that matches everything and those after it. */
function answersOf(each: Entry, whole: Entry, isOnByDefault: boolean): { pattern: string; answer: string }[] {
  const written = (entriesOf(each) ?? [{ ...each, key: '*' }]).map((rule) => ({
    pattern: ANYTHING.test(rule.key) ? '*' : rule.key,
    answer: textOf(rule)?.toLowerCase() ?? '',
  }));
  if (written.some(({ answer }) => !/^(allow|ask|deny)$/.test(answer))) throw wrong(whole, 'allow, ask or deny');
  const answers = [{ pattern: '*', answer: isOnByDefault ? 'allow' : 'deny' }, ...written];
  return answers.slice(answers.findLastIndex(({ pattern }) => pattern === '*'));
}

function onAndOff(entry: Entry, all: readonly Switch[], reading: Reading, listed: readonly string[] = []): Rule {
  const isOpenCode = reading.dialect === 'opencode';
  const closed = all.findLastIndex(([name, isOn]) => name === '*' && !isOn);
  // In OpenCode the last rule that matches wins, so "*" overrules what stands before it.
  const named = all.slice(isOpenCode ? closed + 1 : 0).filter(([name]) => name !== '*');
  const on = allowed(
    named.flatMap(([name, isOn]) => (isOn ? name : [])),
    reading,
  );
  const deny = named
    // Muster lists a folder with `glob`, which has a switch of its own.
    .filter(([name, isOn]) => !isOn && !(isOpenCode && name === 'list'))
    // As in OpenCode, `edit` covers every change to a file.
    .flatMap(([name]) => denied(name === 'edit' && !isOpenCode ? 'write' : name, entry, reading));
  const allow = closed >= 0 ? on : [...WORKING_TOOLS, ...on, ...listed];
  // A name that Muster does not know may be that of any server's tool.
  const vague = named.find(
    ([name, isOn]) => !isOn && !isIncidental(name) && toolsNamed(name, reading.dialect).length === 0,
  );
  if (!vague || !allow.some((tool) => tool.startsWith('mcp:'))) return { allow, deny };
  reading.warn(`Muster cannot tell which MCP tools "${vague[0]}" denies, so it has no server's tools.`);
  return { allow: allow.filter((tool) => !tool.startsWith('mcp:')), deny };
}
