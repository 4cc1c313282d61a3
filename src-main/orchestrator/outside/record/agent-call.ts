import { isAbsolute, posix, relative, resolve, sep } from 'node:path';
import type { ToolCallContent, ToolCallStatus, ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';
import type { ToolDetail } from '../../../../src-shared/log/events';
import type { ToolCall } from '../../../../src-shared/log/messages';
import { SERVER_NAME } from '../../../../src-shared/settings/outside-agents';
import { cutMiddle, oneLine } from '../../../../src-shared/text';
import { realPath } from '../../../common/real-path';
import { shellWord } from '../../../common/shell-word';
import type { Result } from '../../../loop/calls';
import { isObject } from '../../../storage/json-file';

const LONGEST_OUTPUT = 2_000_000;
const LONGEST_ARGUMENT = 100_000;
const CHANGING = new Set<ToolKind>(['edit', 'delete', 'move']);
const HARMLESS = new Set<ToolKind>(['read', 'search', 'fetch', 'switch_mode']);
/** These tools only keep the agent's own notes, or read its own skills and jobs. */
const BOOKKEEPING =
  /^(write_todos|todowrite|update_topic|(activate_)?skill|list_background_processes|read_background_output)$/i;
/** Claude Code, Codex and OpenCode put the server's name before the tool's, and Gemini CLI puts it after. */
const SERVED = new RegExp(
  `^(?:(?:mcp__${SERVER_NAME}__|mcp\\.${SERVER_NAME}\\.|${SERVER_NAME}_)([\\w-]+)|([\\w-]+) \\(${SERVER_NAME} MCP Server\\))$`,
);

/** The protocol has no field for a command's exit code, so each agent has its own. */
const metaSchema = z.object({
  terminal_output: z.object({ data: z.string() }).optional(),
  terminal_output_delta: z.object({ data: z.string() }).optional(),
  terminal_exit: z.object({ exit_code: z.number().nullable() }).optional(),
  claudeCode: z.unknown().optional(),
  'gemini-cli': z.object({ mcp: z.object({ server_name: z.string(), tool_name: z.string() }).optional() }).optional(),
});
/** OpenCode sends its plan only as the arguments of a call. */
const todosSchema = z.array(
  z.object({ content: z.string(), status: z.enum(['pending', 'in_progress', 'completed']).catch('completed') }),
);
const outputSchema = z.object({ metadata: z.object({ exit: z.number() }) });

export interface FileEdit {
  /** The path in the agent's folder, with forward slashes. It is absolute for a file outside. */
  path: string;
  /** `before` is null for a whole file. */
  parts: { before: string | null; after: string }[];
  isDeleted: boolean;
}

/** One call of an outside agent's own tools, pieced together from its updates. */
export class AgentCall {
  kind: ToolKind = 'other';
  status: ToolCallStatus = 'pending';
  title = '';
  /** Why Muster refused the call. */
  refusal: Result | null = null;
  readonly #cwd: string;
  #name = '';
  #input: Record<string, unknown> = {};
  #output: unknown;
  #content: readonly ToolCallContent[] = [];
  #diffs: Extract<ToolCallContent, { type: 'diff' }>[] = [];
  #locations: string[] = [];
  #printed = '';
  #exitCode: number | null = null;
  #isClaude = false;

  constructor(cwd: string) {
    this.#cwd = cwd;
  }

  /** Returns any new output of a command. */
  take(update: ToolCallUpdate): string {
    this.kind = update.kind ?? this.kind;
    this.status = update.status ?? this.status;
    // OpenCode names a tool only in the title with which it announces the call.
    if (!this.title && this.kind === 'other' && /^\w+$/.test(update.title ?? '')) this.#name = update.title ?? '';
    this.title = update.title ?? this.title;
    this.#name = update.name ?? this.#name;
    if (isObject(update.rawInput)) this.#input = { ...this.#input, ...update.rawInput };
    this.#output = update.rawOutput ?? this.#output;
    this.#content = update.content ?? this.#content;
    const diffs = this.#content.filter((each) => each.type === 'diff');
    if (diffs.length > 0) this.#diffs = diffs;
    if (update.locations?.length) this.#locations = update.locations.map(({ path }) => path);

    const meta = metaSchema.safeParse(update._meta).data;
    const mcp = meta?.['gemini-cli']?.mcp;
    // Gemini CLI names its own tools only in a call's id.
    this.#name ||= /^(\w+?)__\1_/.exec(update.toolCallId)?.[1] ?? '';
    if (mcp) this.#name = `mcp__${mcp.server_name}__${mcp.tool_name}`;
    const printed = meta?.terminal_output_delta?.data ?? meta?.terminal_output?.data ?? '';
    if (this.#printed.length < LONGEST_OUTPUT) this.#printed += printed;
    this.#exitCode =
      meta?.terminal_exit?.exit_code ?? outputSchema.safeParse(this.#output).data?.metadata.exit ?? this.#exitCode;
    this.#isClaude ||= meta?.claudeCode !== undefined;
    return printed;
  }

  get isOver(): boolean {
    return this.status === 'completed' || this.status === 'failed';
  }

  /** Agents announce a call while the model is still writing its arguments. */
  get isDescribed(): boolean {
    if (this.status !== 'pending') return true;
    if (this.changesFiles) return this.#diffs.length > 0;
    return this.kind === 'execute' ? 'command' in this.#input : Object.keys(this.#input).length > 0;
  }

  get changesFiles(): boolean {
    return CHANGING.has(this.kind);
  }

  /** Codex gives the calls of MCP servers the same kind as commands. */
  get isCommand(): boolean {
    return this.kind === 'execute' && !('server' in this.#input);
  }

  get description(): string {
    return Object.keys(this.#input).length > 0 ? `${this.title} ${JSON.stringify(this.#input)}` : this.title;
  }

  get hasSucceeded(): boolean {
    return this.#commandDetail('').exitCode === 0;
  }

  get mayWrite(): boolean {
    return !HARMLESS.has(this.kind) && !BOOKKEEPING.test(this.#name);
  }

  get isBookkeeping(): boolean {
    return this.kind === 'think' || (this.kind === 'other' && BOOKKEEPING.test(this.#name));
  }

  /** Whether the command goes on after its call has ended. */
  get isInBackground(): boolean {
    return this.#input['run_in_background'] === true || (this.isCommand && /(?<![&>|])&(?![&>])/.test(this.command));
  }

  get todos(): z.infer<typeof todosSchema> | undefined {
    return this.#name === 'todowrite' ? todosSchema.safeParse(this.#input['todos']).data : undefined;
  }

  /** The name of the tool, if it is one that Muster serves. */
  get servedName(): string | null {
    if (this.changesFiles || 'command' in this.#input) return null;
    // Codex words its title in several ways, and always gives these two fields.
    const { server, tool } = this.#input;
    if (this.kind === 'execute' && server === SERVER_NAME && typeof tool === 'string') return tool;
    const match = SERVED.exec(this.#name) ?? SERVED.exec(this.title);
    return match?.[1] ?? match?.[2] ?? null;
  }

  get command(): string {
    const { command } = this.#input;
    if (Array.isArray(command)) return command.map((word) => shellWord(String(word))).join(' ');
    return typeof command === 'string' ? command : this.title;
  }

  get paths(): string[] {
    return [...new Set([...this.#diffs.map(({ path }) => path), ...this.#locations].map((path) => this.#short(path)))];
  }

  get edits(): FileEdit[] {
    const { content, oldString, newString } = this.#input;
    const given =
      typeof content === 'string'
        ? [{ before: null, after: content }]
        : typeof oldString === 'string' && typeof newString === 'string'
          ? [{ before: oldString, after: newString }]
          : [];
    return this.paths.map((path) => {
      const diffs = this.#diffs.filter((diff) => this.#short(diff.path) === path);
      const parts = diffs.map(({ oldText, newText }) => ({ before: oldText || null, after: newText }));
      const isDeleted = this.kind === 'delete' || diffs.some(({ _meta }) => _meta?.['kind'] === 'delete');
      return { path, parts: parts.length > 0 ? parts : given, isDeleted };
    });
  }

  /** Describes the call as calls of Muster's own tools, where it has the like, with one for each file that is changed. */
  asLogged(): (Omit<ToolCall, 'id'> & { subject: string })[] {
    const as = (name: string, key: string, subject: string, rest = {}): ReturnType<AgentCall['asLogged']>[number] => ({
      name,
      args: { [key]: cutMiddle(subject, LONGEST_ARGUMENT), ...rest },
      subject: oneLine(subject, 300),
    });
    const text = (key: string): string | undefined =>
      typeof this.#input[key] === 'string' ? this.#input[key] : undefined;
    const cut = (part: string | null): string => cutMiddle(part ?? '', LONGEST_ARGUMENT);
    if (this.changesFiles && this.paths.length > 0) {
      return this.edits.map(({ path, parts, isDeleted }) =>
        isDeleted
          ? as('delete_file', 'path', path)
          : parts.length === 1 && parts[0]?.before === null
            ? as('write_file', 'path', path, { content: cut(parts[0].after) })
            : as('edit_file', 'path', path, {
                edits: parts.map(({ before, after }) => ({ oldText: cut(before), newText: cut(after) })),
              }),
      );
    }
    if (this.isCommand) return [as('terminal', 'command', this.command)];
    if (this.kind === 'read') return [as('read_file', 'path', this.paths[0] ?? this.title)];
    if (this.kind === 'search') return [as('grep', 'pattern', text('pattern') ?? this.title)];
    const url = text('url');
    if (this.kind === 'fetch')
      return [url ? as('web_fetch', 'url', url) : as('web_search', 'query', text('query') ?? this.title)];
    return [
      as('agent_tool', 'title', this.title || this.#name, {
        name: this.#name,
        input: cut(JSON.stringify(this.#input)),
      }),
    ];
  }

  /** Returns the result of one of the calls that `asLogged` gave. */
  resultOf({ name, args }: Omit<ToolCall, 'id'>): Result {
    if (this.refusal) return this.refusal;
    const texts = this.#content.flatMap((each) =>
      each.type === 'content' && each.content.type === 'text' ? each.content.text : [],
    );
    const output = this.#printed || (typeof this.#output === 'string' ? this.#output : texts.join('\n'));
    const text = cutMiddle(output, LONGEST_OUTPUT);
    const isError = this.status !== 'completed';
    if (name === 'terminal') {
      const detail = this.#commandDetail(text);
      return { text, isError: isError && detail.exitCode === null, detail };
    }
    const [path, url] = [String(args['path']), String(args['url'])];
    if (isError) return { text, isError };
    if (name === 'web_fetch') return { text, detail: { kind: 'fetch', url } };
    if (name !== 'write_file' && name !== 'edit_file') return { text };
    return { text: text || `Changed ${path}.`, ...(!isAbsolute(path) && { detail: { kind: 'write', path } }) };
  }

  #commandDetail(text: string): Extract<ToolDetail, { kind: 'command' }> {
    // Claude Code fails the call of a command that fails, and names the code only in the output.
    const waited = this.#isClaude && this.#input['run_in_background'] !== true;
    const stated = this.status === 'failed' ? /^Exit code (\d+)/.exec(text)?.[1] : undefined;
    const implied = !waited ? null : this.status === 'completed' ? 0 : stated ? Number(stated) : null;
    const exitCode = this.#exitCode ?? implied;
    const isUnreported = exitCode === null && this.status === 'completed';
    return { kind: 'command', command: this.command, exitCode, ...(isUnreported && { isUnreported }) };
  }

  #short(path: string): string {
    // A container's paths are POSIX paths on any system.
    if (this.#cwd.startsWith('/') && sep !== '/') {
      const whole = posix.resolve(this.#cwd, path);
      return whole.startsWith(`${this.#cwd}/`) ? posix.relative(this.#cwd, whole) : whole;
    }
    const whole = resolve(this.#cwd, path);
    const ways = [relative(this.#cwd, whole), relative(realPath(this.#cwd), whole)];
    const inside = ways.find((way) => way.split(sep)[0] !== '..' && !isAbsolute(way));
    return inside === undefined ? whole : inside.replaceAll(sep, '/') || '.';
  }
}
