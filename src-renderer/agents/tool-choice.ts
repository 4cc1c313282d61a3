import { grants, TOOLSETS } from '../../src-shared/settings/toolsets';

const SETS: [string, readonly string[]][] = Object.entries(TOOLSETS);

/** Replaces the name of each toolset with the names of its tools. */
export function expandTools(names: readonly string[]): string[] {
  return names.flatMap((name) => SETS.find(([set]) => set === name)?.[1] ?? name);
}

/** Switches one tool on or off. A complete toolset is then listed by its own name, as a person would write it. */
export function toggleTool(names: readonly string[], tool: string): string[] {
  const tools = [...new Set(expandTools(names)).symmetricDifference(new Set([tool]))];
  const whole = SETS.filter(([, members]) => members.every((member) => tools.includes(member))).map(([set]) => set);
  return [...whole, ...tools.filter((each) => !grants(whole, each))];
}
