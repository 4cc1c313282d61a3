import { existsSync } from 'node:fs';
import type { Upload } from '../../../src-shared/log/events';
import { ProblemError } from '../../../src-shared/problem';
import { BUILT_IN_COMMANDS, type SlashCommand } from '../../../src-shared/skills';
import { listSome, oneLine } from '../../../src-shared/text';
import { nameKey } from '../../agents/names';
import { nearMiss } from '../../agents/parsing/near-miss';
import { fillArguments } from '../../skills/arguments';
import { type Library, loads, type Skill } from '../../skills/library';
import { render } from '../../skills/render';
import { credentialPaths } from '../../terminals/sandboxes/hidden-paths';
import type { McpServers } from '../../tools/mcp/servers';
import { projectFiles } from '../../workspaces/local';
import type { OpenProject } from '../projects/open-project';
import type { Skills } from '../prompts/skills';
import type { Journal } from './journal';
import { mentionedFiles } from './mentioned-files';
import { expandServerPrompt, serverPrompts } from './server-prompts';

/** A word that contains a second slash is a path, not a command. */
const COMMAND = /^\/([^\s/]+)(?:\s+|$)(.*)$/s;

/** The result of expanding a message that begins with a slash. */
export interface Expanded {
  /** The model reads this instead of the message. */
  expansion?: string;
  /** The images of an MCP server's prompt. */
  promptImages?: Upload[];
  /** The user is shown this when the message is logged. */
  warning?: string;
}

interface Uses {
  journal: Journal;
  project: OpenProject;
  skills: Skills;
  mcp: McpServers;
}

export class SlashCommands {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Lists the skills, commands and MCP prompts that the user can run. */
  list(): SlashCommand[] {
    const { project, skills, mcp } = this.#uses;
    const files = skills.read().files.filter(loads);
    return [
      ...files.flatMap(({ slash, description, argumentHint }) =>
        slash ? [{ name: slash, description, argumentHint }] : [],
      ),
      ...serverPrompts(mcp, project.path).map(({ command, description, argumentHint }) => ({
        name: command,
        description,
        argumentHint,
      })),
    ];
  }

  /**
   * Expands a `/command`, and throws if it is broken or mistyped. Any other word after a slash may be a path or a
   * route, so it stays text. `addressee` is the `@name` that the message begins with, if the command is for that agent.
   */
  async expand(message: string, signal: AbortSignal, addressee = ''): Promise<Expanded> {
    const { journal, project, skills, mcp } = this.#uses;
    const [, name = '', typed = ''] = COMMAND.exec(message.slice(addressee.length)) ?? [];
    if (!name) return {};
    const lead = `${addressee}The user ran ${oneLine(`/${name} ${typed}`, 200)}, which stands for:`;
    const library = skills.read();
    const skill = commandNamed(library, name);
    if (skill) {
      const text = render(skill, skills.variables(), (body) => fillArguments({ ...skill, body }, typed));
      // A project's command may not quote files of the user's home.
      const files = projectFiles(project.folder(), { hidden: credentialPaths(journal.home, project.dir) });
      const folder = { files, reach: { skills: skill.inHome ? skills.folders() : [skill.dir], only: null } };
      const parts = [lead, text, ...(await mentionedFiles(folder, text)), ...(addressee ? [] : forkNote(skill))];
      return { expansion: parts.join('\n\n') };
    }

    const prompt = await expandServerPrompt(mcp, project.path, name, typed, signal);
    if (prompt) {
      const promptImages = prompt.images.map((image) => ({ name: image.name, data: image.data }));
      return { expansion: `${lead}\n\n${prompt.text}`, promptImages };
    }
    if (existsSync(`/${name}`)) return {};
    refuseIfMistyped(library, name);
    return { warning: `There is no command or skill named /${oneLine(name, 80)}, so that was sent as ordinary text.` };
  }

  /** The window lists the files that do not load, but on the command line only these warnings report them. */
  warnOfBrokenFiles(): void {
    const { journal, skills } = this.#uses;
    for (const file of skills.read().files) {
      if (!loads(file)) journal.warn(null, `The ${file.kind} ${file.path} does not load. ${file.message}`);
    }
  }
}

function commandNamed({ files }: Library, written: string): Skill | null {
  const key = nameKey(written);
  const runnable = files.filter((file) => !loads(file) || file.slash !== null);
  const named = runnable.find(({ kind, name }) => [name, `${kind}:${name}`].map(nameKey).includes(key));
  if (named && loads(named)) return named;
  // Another file of the same name may do something quite different, so it does not stand in for the broken one.
  if (named) throw new ProblemError(`/${written} was not run, because ${named.path} does not load. ${named.message}`);

  const aliased = runnable.filter((file) => nameKey(loads(file) ? file.alias : file.name.replace(/.*:/, '')) === key);
  const [only, ...others] = aliased;
  if (others.length > 0) {
    throw new ProblemError(
      `/${written} could be ${listSome(aliased.map(({ name }) => `/${name}`))}. Write its whole name.`,
    );
  }
  if (only) return loads(only) ? only : commandNamed({ files, folders: [] }, `${only.kind}:${only.name}`);
  const hidden = files.find(({ name }) => nameKey(name) === key);
  if (hidden) throw new ProblemError(`/${written} was not run, because ${hidden.path} says user-invocable: false.`);
  return null;
}

function refuseIfMistyped({ files }: Library, written: string): void {
  const names = [...BUILT_IN_COMMANDS, ...files.flatMap((file) => (loads(file) ? (file.slash ?? []) : file.name))];
  const meant = nearMiss(nameKey(written), names.map(nameKey));
  if (!meant) return;
  throw new ProblemError(
    `There is no command /${written}. Did you mean /${meant}? To send it as text, put it in quotes or after another word.`,
  );
}

function forkNote({ fork }: Skill): string[] {
  if (!fork) return [];
  const agent = fork.agent ? `, with the agent ${fork.agent} if there is one` : '';
  return [`Its author means this to be done by a subagent${agent}. If you can delegate, hand over all of the above.`];
}
