import { oneLine } from '../../src-shared/text';
import type { Door } from '../commands/door';
import { type Console, EXIT, printable } from './console';

/** Carries out `muster agents`. A file that does not load is listed, and does not make the command fail. */
export async function listAgents(
  door: Door,
  { cwd, json }: { cwd: string; json: boolean },
  console: Console,
): Promise<number> {
  const project = await door.call('project.resolve', { path: cwd });
  const listing = await door.call('agents.list', { project });
  const agents = listing.agents.map(({ name, description, models, tools, source, warnings, path }) => ({
    name,
    description,
    model: models[0] ?? 'inherit',
    tools,
    source,
    warnings,
    path,
  }));
  const width = Math.max(...agents.map(({ name }) => name.length));
  const lines = [
    ...agents.flatMap(({ name, source, description, warnings }) => [
      `${name.padEnd(width)}  ${source.padEnd(8)}  ${oneLine(description, 90)}`,
      ...warnings.map((warning) => `  warning: ${warning}`),
    ]),
    ...listing.errors.map(({ path, message }) => `error: ${path}: ${message}`),
  ];
  console.out(`${json ? JSON.stringify({ agents, errors: listing.errors }) : printable(lines.join('\n'))}\n`);
  return EXIT.ok;
}
