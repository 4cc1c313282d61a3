import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { strategySchema } from '../../src-shared/log/events';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { modelRefSchema, modeSchema } from '../../src-shared/settings/settings';

export const USAGE = `Usage:
  muster [FOLDER]
  muster run [--cwd DIR] [--branch NAME] [--mode MODE] [--strategy NAME] [--model PROVIDER/ID] [--continue] [--json] PROMPT
  muster agents [--cwd DIR] [--json]
  muster landings [--cwd DIR] [--json]
  muster land RUN_ID [--cwd DIR] [--only PATH]... [--side user|subagent] [--anyway]
  muster undo RUN_ID [--cwd DIR] [--anyway]
  muster redo RUN_ID [--cwd DIR] [--anyway]
  muster commit [--cwd DIR] [--branch NAME] [--message TEXT]
  muster doctor [--cwd DIR] [--json]
  muster mcp [--cwd DIR] [--mode MODE]
  muster --apparmor

Piped input is added to the PROMPT, or stands in for it. End the command with - to wait for input that is slow to begin.
MODE is one of ${modeSchema.options.join(', ')}.
A strategy's NAME is one of ${strategySchema.options.join(', ')}.
doctor tries git, the sandbox, Stop, the model and more on this computer, and names the cure for each failure.
mcp offers Muster's subagents to the agent or editor that starts it, as an MCP server on stdio.
On Ubuntu 24.04 and later, "muster --apparmor | sudo sh" allows the sandboxes.
Exit codes: 0 answered, 1 failed, 2 bad usage or settings, 130 interrupted.
`;

const cwd = z
  .string()
  .default('.')
  .transform((path) => resolve(path));
const json = z.boolean().default(false);
const branch = z.string().min(1, 'needs the name of a branch').optional();
const runId = z.tuple([z.string()], 'needs one RUN_ID');
const nothing = z.tuple([], 'takes no arguments');

const commandSchema = z.discriminatedUnion('name', [
  z.strictObject({
    name: z.literal('run'),
    words: z.array(z.string()),
    cwd,
    json,
    branch,
    mode: modeSchema.optional(),
    strategy: strategySchema.default('chat'),
    model: modelRefSchema.optional(),
    continue: z.boolean().default(false),
  }),
  z.strictObject({ name: z.enum(['agents', 'landings', 'doctor']), words: nothing, cwd, json }),
  z.strictObject({ name: z.literal('mcp'), words: nothing, cwd, mode: modeSchema.optional() }),
  z.strictObject({
    name: z.literal('land'),
    words: runId,
    cwd,
    only: z.array(z.string().min(1, 'needs a PATH')).optional(),
    side: z.enum(['user', 'subagent']).optional(),
    anyway: z.boolean().optional(),
  }),
  z.strictObject({ name: z.enum(['undo', 'redo']), words: runId, cwd, anyway: z.boolean().optional() }),
  z.strictObject({
    name: z.literal('commit'),
    words: nothing,
    cwd,
    branch,
    message: z
      .string()
      .trim()
      .min(1, 'is empty. Write a message, or leave the flag out to have one drafted')
      .optional(),
  }),
]);
export type Command = z.infer<typeof commandSchema> | { name: 'help' } | { name: 'version' };
export type RunCommand = Extract<Command, { name: 'run' }>;

/** `hasInput` says that standard input may hold the prompt. */
export function parseCommand(args: readonly string[], hasInput = false): Command {
  const { values, positionals } = readFlags(args);
  if (values['help']) return { name: 'help' };
  if (values['version']) return { name: 'version' };
  const [name, ...words] = positionals;
  if (name === 'run' && !hasInput && !words.join('').trim()) throw new ProblemError(`run needs a PROMPT\n\n${USAGE}`);
  const parsed = commandSchema.safeParse({ name, words, ...values });
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map((issue) => {
    if (issue.code === 'unrecognized_keys') return `${name} does not take --${issue.keys.join(' or --')}`;
    const [key] = issue.path;
    if (key === 'name') return `there is no command ${JSON.stringify(name ?? '')}`;
    return key === 'words' ? `${name} ${issue.message}` : `--${String(key)}: ${issue.message}`;
  });
  throw new ProblemError(`${faults.join('; ')}\n\n${USAGE}`);
}

function readFlags(args: readonly string[]): ReturnType<typeof parseArgs> {
  const text = { type: 'string' } as const;
  const flag = { type: 'boolean' } as const;
  try {
    return parseArgs({
      args: [...args],
      allowPositionals: true,
      options: {
        cwd: text,
        mode: text,
        strategy: text,
        model: text,
        side: text,
        branch: text,
        message: text,
        only: { ...text, multiple: true },
        anyway: flag,
        continue: flag,
        json: flag,
        help: { ...flag, short: 'h' },
        version: flag,
      },
    });
  } catch (error) {
    throw new ProblemError(`${messageOf(error)}\n\n${USAGE}`);
  }
}
