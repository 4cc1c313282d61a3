import { z } from 'zod';
import type { Agent } from '../../../src-shared/agents';
import type { RunSpec } from '../../../src-shared/log/runs';
import type { Task } from '../../../src-shared/log/tasks';
import { ProblemError } from '../../../src-shared/problem';
import { listSome, oneLine } from '../../../src-shared/text';
import { nearMiss } from '../../agents/parsing/near-miss';
import { contains } from '../../common/within';
import type { Homes } from '../../skills/find';
import { findSkill, type Library, loads, readLibrary, type Skill } from '../../skills/library';
import { render, type Variables } from '../../skills/render';
import { defineTool, type Tool } from '../../tools/tool';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';

interface Uses {
  journal: Journal;
  project: OpenProject;
  homes(): Homes;
}

/** The skills and commands of one conversation. */
export class Skills {
  /** The disk is read once in a turn, which also keeps the prompt the same for the provider's cache. */
  #known: { key: string; library: Library } | undefined;
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Reads the files from the disk again. */
  read(): Library {
    const library = readLibrary(this.#uses.homes(), this.#uses.project.path);
    this.#known = { key: this.#key(), library };
    return library;
  }

  variables(): Variables {
    const { journal, project } = this.#uses;
    return { project: project.dir, conversationId: journal.conversationId };
  }

  /** Returns the skills that the main agent or a run may choose, with the project's first. */
  offered(run: RunSpec | null): { name: string; description: string }[] {
    return mayChoose(run) ? forModel(this.#library()).map(({ name, description }) => ({ name, description })) : [];
  }

  /** Returns the `skill` tool, or nothing when there is no skill to choose. */
  tools(run: RunSpec | null): Tool[] {
    if (this.offered(run).length === 0) return [];
    return [
      defineTool({
        name: 'skill',
        description: "Read a skill's instructions, before a task that it fits.",
        concurrent: true,
        schema: z.object({ name: z.string().min(1) }),
        run: async ({ name }) => {
          // The main agent may have just written or changed the skill, so its call reads the disk again.
          const skill = chosen(run ? this.#library() : this.read(), name);
          if (typeof skill === 'string') throw new ProblemError(`Nothing was read: ${skill}.`);
          return { text: render(skill, this.variables()) };
        },
      }),
    ];
  }

  /**
   * Returns the skills that a new run starts with. A wrong name in a task throws, because the model can correct it. A
   * wrong name in an agent's file only gets a note, because the file may have been written for another machine.
   */
  forRun(agent: Agent, task: Task): { skills: string[]; notes: string[] } {
    const ofAgent = agent.skills ?? [];
    const ofTask = task.skills ?? [];
    if (ofAgent.length + ofTask.length === 0) return { skills: [], notes: [] };
    if (task.sealed) return { skills: [], notes: ['It was given no skills, because it is sealed.'] };
    const skills = new Set<string>();
    const notes: string[] = [];
    for (const name of [...ofAgent, ...ofTask]) {
      const isOfTask = ofTask.includes(name);
      let skill = chosen(this.#library(), name);
      if (typeof skill === 'string' && isOfTask) skill = chosen(this.read(), name);
      if (typeof skill !== 'string') skills.add(skill.name);
      else if (isOfTask) throw new ProblemError(skill);
      else notes.push(`It lacks a skill that its agent names: ${skill}.`);
    }
    return { skills: [...skills], notes };
  }

  /** Returns the text of the skills that a run's agent or task names. */
  promptFor(run: RunSpec): string | null {
    const texts = (run.skills ?? []).map((name) => {
      const skill = chosen(this.#library(), name);
      if (typeof skill !== 'string') return render(skill, this.variables());
      this.#uses.journal.warn(run.id, `It goes without a skill that it was given: ${skill}.`);
      return '';
    });
    return texts.some(Boolean) ? ['# Skills to follow', ...texts.filter(Boolean)].join('\n\n') : null;
  }

  /** Returns the skills' folders, which file tools may read. */
  folders(): string[] {
    return this.#library().folders;
  }

  /** Returns the skills' folders that lie outside `root`, which a terminal there could not otherwise read. */
  foldersOutside(root: string): string[] {
    return this.folders().filter((folder) => !contains(root, folder));
  }

  #library(): Library {
    return this.#known?.key === this.#key() ? this.#known.library : this.read();
  }

  #key(): string {
    const { journal, project } = this.#uses;
    return JSON.stringify([journal.spending.turnId, project.path, this.#uses.homes()]);
  }
}

/** A skill is a file, so a run that may read no files may choose none. */
function mayChoose(run: RunSpec | null): boolean {
  if (run === null) return true;
  return !run.sealedFiles && run.tools.includes('read_file') && !run.agent.disallowedTools.includes('skill');
}

function forModel({ files }: Library): Skill[] {
  return files.filter(loads).filter((skill) => skill.forModel);
}

/** Returns the skill, or the reason why a model cannot have it. */
function chosen(library: Library, name: string): Skill | string {
  const skill = findSkill(library, name);
  if (skill) return skill.forModel ? skill : `only the user can run the skill ${skill.name}`;
  const broken = library.files.find((file) => file.kind === 'skill' && file.name.toLowerCase() === name.toLowerCase());
  if (broken && !loads(broken)) return `${broken.path} does not load (${broken.message})`;
  const names = forModel(library).map((each) => each.name);
  const meant = nearMiss(name, names);
  const others = meant ? `The nearest is ${meant}` : `The skills are: ${listSome(names, 20) || 'none'}`;
  return `there is no skill named ${JSON.stringify(oneLine(name, 80))}. ${others}`;
}
