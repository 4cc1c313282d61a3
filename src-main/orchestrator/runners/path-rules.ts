import { homedir } from 'node:os';
import { isAbsolute, relative, resolve } from 'node:path';
import { z } from 'zod';
import type { Agent, PathRule } from '../../../src-shared/agents';
import type { Run } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { foldersUpToRoot } from '../../agents/finding/project-folders';
import type { RunFolder } from '../../tools/run-folder';
import { outputIdOf } from '../../tools/saved-output';
import type { Tool } from '../../tools/tool';
import type { Journal } from '../conversation/journal';

const ACTIONS: Record<string, PathRule['action']> = { read_file: 'read', write_file: 'edit', edit_file: 'edit' };
const argsSchema = z.object({ path: z.string().default('') });

/** Returns those of a run's agent, and of the agents above it, that have rules for paths. */
export function ruledAgents(journal: Journal, run: Run): Agent[] {
  const agents = [run.agent];
  for (let id = run.parentId; id !== null; id = journal.run(id).parentId) agents.push(journal.run(id).agent);
  return agents.filter(({ pathRules }) => pathRules?.length);
}

/** Wraps a run's file tools so that they obey the path rules of its agent, and of every agent above it. */
export function withPathRules(journal: Journal, run: Run, tools: readonly Tool[]): Tool[] {
  const agents = ruledAgents(journal, run);
  return tools.map((tool) => {
    const action = ACTIONS[tool.name];
    const ruled = agents.filter(({ pathRules }) => pathRules?.some((rule) => rule.action === action));
    if (!action || ruled.length === 0) return tool;
    return {
      ...tool,
      async call(args, context) {
        const path = argsSchema.safeParse(args).data?.path;
        if (!path) throw new ProblemError(`Wrong arguments for ${tool.name}: give a path. Nothing was done.`);
        if (action !== 'read' || outputIdOf(path) === null)
          await obeyRules(ruled, action, path, await context.folder());
        return tool.call(args, context);
      },
    };
  });
}

/** Throws if a rule of any of these agents forbids the action. */
export async function obeyRules(
  agents: readonly Agent[],
  action: PathRule['action'],
  path: string,
  { files, reach }: RunFolder,
): Promise<void> {
  // A resolved path has its links followed, so a link cannot give a file another name.
  const resolved = await files.resolve({ path, purpose: action === 'read' ? 'read' : 'write', reach });
  const names = namesOf(files.project, resolved);
  for (const { name, pathRules = [] } of agents) {
    const rule = pathRules.findLast((each) => each.action === action && matches(each, names));
    if (rule?.allow !== false) continue;
    throw new ProblemError(
      `The agent ${name} may not ${action} ${resolved}, by its rule for "${rule.pattern}". Leave the file alone, and say so in your summary.`,
    );
  }
}

interface Names {
  inProject: string;
  inRepository: string;
  full: string;
}

function namesOf(project: string, path: string): Names {
  const full = resolve(project, path);
  const root = foldersUpToRoot(project).at(-1) ?? project;
  return { inProject: path, inRepository: slashed(relative(root, full)), full: slashed(full) };
}

function slashed(path: string): string {
  return path.replaceAll('\\', '/');
}

/** OpenCode matches from the repository's root. A denial also covers other readings that its author may have meant. */
function matches({ pattern, allow }: PathRule, { inProject, inRepository, full }: Names): boolean {
  const written = slashed(pattern.replace(/^(~|\$HOME)(?=\/|$)/, () => homedir()));
  const name = isAbsolute(written) ? full : inRepository;
  if (allow) return fits(written, name);
  const forms = [written, written.replace(/^(\.|\*\*)\//, '')];
  return forms.some((form) => [name, inProject].some((each) => fits(form.toLowerCase(), each.toLowerCase())));
}

/** Matches wildcards by hand, because a regular expression would take exponential time on a pattern with many stars. */
function fits(pattern: string, name: string): boolean {
  let [at, star, from] = [0, -1, 0];
  for (let index = 0; index < name.length;) {
    if (pattern[at] === '*') [star, from] = [at++, index];
    else if (pattern[at] === '?' || pattern[at] === name[index]) [at, index] = [at + 1, index + 1];
    else if (star >= 0) [at, index] = [star + 1, ++from];
    else return false;
  }
  return /^\**$/.test(pattern.slice(at));
}
