import { z } from 'zod';
import type { Approval, ToolDetail } from '../../src-shared/log/events';
import { describeIssues, ProblemError } from '../../src-shared/problem';
import { listSome, oneLine } from '../../src-shared/text';
import type { Terminal } from '../terminals/terminal';
import type { NamedImage } from './files/image';
import type { Jobs } from './jobs';
import type { RunFolder } from './run-folder';

/** What is about to change files: a write to these paths, or a command, which may change any. */
export type Intent = { paths: readonly string[] } | { command: string; hasSucceeded(): boolean };

/** What a tool can reach of the run that calls it. Folders and terminals are made on first use. */
export interface ToolContext {
  signal: AbortSignal;
  /** The most characters that a result can hold before it is cut. */
  resultLimit: number;
  folder(): Promise<RunFolder>;
  terminal(options: { outsideSandbox: boolean }): Promise<Pick<Terminal, 'run'>>;
  jobs: Jobs;
  /** Returns when the mode or the user allows it, and throws the reason otherwise. */
  approve(request: Omit<Approval, 'id'>): Promise<void>;
  /** Runs a change, so that it can be undone. */
  change<Value>(intent: Intent, act: () => Promise<Value>): Promise<Value>;
  /** Shows a command's output as it comes. */
  showOutput(text: string): void;
  /** The whole of one of this run's outputs that was cut, or null. */
  savedOutput(id: string): string | null;
  /** An image that was attached for this run or came in one of its results, or null. */
  savedImage(id: string): NamedImage | null;
}

export interface ToolResult {
  text: string;
  images?: NamedImage[];
  isError?: boolean;
  detail?: ToolDetail;
  /** The runs whose reports are in `text`. */
  delivers?: string[];
}

export interface Tool {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Record<string, unknown>;
  /** Whether it can run beside other such calls of the same step. */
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

export function defineTool<Schema extends z.ZodType>(definition: ToolDefinition<Schema>): Tool {
  const { name, description, schema, concurrent = false } = definition;
  const { $schema: _dialect, ...parameters } = z.toJSONSchema(schema, { io: 'input', override: dropObviousBounds });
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

/** Dropping a parameter would change what the call means, as when a command runs in another folder than was asked. */
function describeUnknown(args: unknown, known: readonly string[]): string | null {
  const keys = typeof args === 'object' && args !== null ? Object.keys(args) : [];
  const unknown = keys.filter((key) => !known.includes(key)).map((key) => JSON.stringify(oneLine(key, 60)));
  if (unknown.length === 0) return null;
  return `it has no parameter ${listSome(unknown)}. Its parameters are: ${known.join(', ') || 'none'}`;
}

/** zod spells out the largest safe integer and that a text is not empty, which every request would pay for. */
function dropObviousBounds({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.minLength === 1) delete jsonSchema.minLength;
}
