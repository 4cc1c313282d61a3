/** The tools of each built-in toolset. An MCP server is the toolset `mcp:NAME`, and its tools are `mcp__NAME__TOOL`. */
export const TOOLSETS = {
  read: ['read_file', 'glob', 'grep', 'git_read'],
  write: ['write_file', 'edit_file'],
  terminal: ['terminal'],
  web: ['web_fetch', 'web_search'],
  delegation: ['subagent', 'subagent_control'],
} as const;

export type Toolset = keyof typeof TOOLSETS;

function isToolset(name: string): name is Toolset {
  return Object.hasOwn(TOOLSETS, name);
}

/** Returns the tools of a built-in toolset. Any other name stands for itself. */
export function membersOf(name: string): readonly string[] {
  return isToolset(name) ? TOOLSETS[name] : [name];
}

/** Whether a list of toolset and tool names grants this tool. */
export function grants(names: readonly string[], tool: string): boolean {
  return names.some((name) =>
    name.startsWith('mcp:') ? tool.startsWith(`mcp__${name.slice(4)}__`) : membersOf(name).includes(tool),
  );
}

/** Whether any of these tools is in the toolset. */
export function hasToolset(tools: readonly string[], toolset: Toolset): boolean {
  return tools.some((tool) => grants([toolset], tool));
}

export function isKnownToolName(name: string): boolean {
  return isToolset(name) || /^mcp(:|__)./.test(name) || grants(Object.keys(TOOLSETS), name);
}

/** Whether a run with these tools can change files, and so needs a worktree. */
export function changesFiles(tools: readonly string[]): boolean {
  return tools.some((tool) => grants(['write', 'terminal'], tool));
}
