import { z } from 'zod';
import type { Approval, ToolDetail } from '../../src-shared/log/events';
import { describeIssues, ProblemError } from '../../src-shared/problem';
import { listSome, oneLine } from '../../src-shared/text';
import type { Queueing } from '../terminals/load/command-queue';
import type { ShellKind } from '../terminals/shells/choice';
import type { Terminal } from '../terminals/terminal';
import type { NamedImage } from './files/image';
import type { Jobs } from './jobs';
import type { RunFolder } from './run-folder';

/** What is about to change files: a write to these paths, or a command, which may change any file. */
export type Intent = { paths: readonly string[] } | { command: string; hasSucceeded(): boolean };

/** What a tool can reach of the run that calls it. Folders and terminals are made on first use. */
export interface ToolContext {
  signal: AbortSignal;
  /** The most characters that a result can hold before it is cut. */
  resultLimit: number;
  /** Aborts when the caller can wait no longer, as over MCP. A tool that is only waiting should then answer. */
  due?: AbortSignal;
  /** Says how the caller gets reports that a call does not wait for, if they do not simply come before its next step. */
  howReportsCome?: string;
  folder(): Promise<RunFolder>;
  terminal(options: { outsideSandbox: boolean }): Promise<Pick<Terminal, 'run'>>;
  shellKind(): ShellKind;
  jobs: Jobs;
  /** How the run's commands take their turn on the machine. The main agent's start at once. */
  queueing?: Queueing;
  /** Resolves when the mode or the user allows the request, and throws the reason otherwise. */
  approve(request: Omit<Approval, 'id'>): Promise<void>;
  /** Runs `act`, which changes files, in such a way that the change can be undone. */
  change<Value>(intent: Intent, act: () => Promise<Value>): Promise<Value>;
  /** Shows a command's output as it comes. */
  showOutput(text: string): void;
  /** Returns the whole text of an output of this run that was cut, or null if the id is unknown. */
  savedOutput(id: string): string | null;
  /** Returns an image that was attached for this run or came in one of its results, or null if the id is unknown. */
  savedImage(id: string): NamedImage | null;
}

export interface ToolResult {
  text: string;
  images?: NamedImage[];
  isError?: boolean;
  detail?: ToolDetail;
  /** The runs whose reports are in `text`. */
  delivers?: string[];
  /** Whether the text only says that runs go on, which is of no use to a caller that gets it late. */
  isInterim?: boolean;
  /** Whether the agent now waits for the user, so that its model is asked again only if a message has come. */
  endsAnswer?: boolean;
}

export interface Tool {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Record<string, unknown>;
  /** Whether a call can run at the same time as the other concurrent calls of the same step. */
  concurrent: boolean;
  /** Throws to refuse or fail: the loop hands the message to the model as an error result. */
  call(args: unknown, context: ToolContext): Promise<ToolResult>;
}

interface ToolDefinition<Schema extends z.ZodType> {
  name: string;
  description: string;
  schema: Schema;
  concurrent?: boolean;
  run(args: z.infer<Schema>, context: ToolContext): Promise<ToolResult>;
}

export function parametersOf(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _dialect, ...parameters } = z.toJSONSchema(schema, { io: 'input', override: dropObviousBounds });
  return parameters;
}

export function defineTool<Schema extends z.ZodType>(definition: ToolDefinition<Schema>): Tool {
  const { name, description, schema, concurrent = false } = definition;
  const parameters = parametersOf(schema);
  return {
    name,
    description,
    parameters,
    concurrent,
    async call(args, context) {
      const parsed = schema.safeParse(args);
      const unknown = describeUnknown(args, Object.keys(parameters.properties ?? {}));
      if (parsed.success && !unknown) return definition.run(parsed.data, context);
      const faults = [parsed.error && describeIssues(parsed.error), unknown].filter(Boolean).join('; ');
      throw new ProblemError(
        `Wrong arguments for ${name}: ${faults}. Nothing was done. Correct them and call it again.`,
      );
    },
  };
}

/** Names any unknown parameters. Ignoring one would change the call, as by running a command in the wrong folder. */
function describeUnknown(args: unknown, known: readonly string[]): string | null {
  const keys = typeof args === 'object' && args !== null ? Object.keys(args) : [];
  const unknown = keys.filter((key) => !known.includes(key)).map((key) => JSON.stringify(oneLine(key, 60)));
  if (unknown.length === 0) return null;
  return `it has no parameter ${listSome(unknown)}. Its parameters are: ${known.join(', ') || 'none'}`;
}

/** Drops the bounds that zod adds for safe integers and non-empty text, which would cost tokens in every request. */
function dropObviousBounds({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.minLength === 1) delete jsonSchema.minLength;
}
