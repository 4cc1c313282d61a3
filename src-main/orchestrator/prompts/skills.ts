import { z } from 'zod';
import type { RunSpec } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { listSome, oneLine } from '../../../src-shared/text';
import { nearMiss } from '../../agents/parsing/near-miss';
import { contains } from '../../common/within';
import { findSkill, type Library, loads, readLibrary, type Skill } from '../../skills/library';
import { render, type Variables } from '../../skills/render';
import { defineTool, type Tool } from '../../tools/tool';
import type { Journal } from '../conversation/journal';
import type { Team } from '../team';

/** The disk is read once in a turn, which also keeps the prompt the same for the provider's cache. */
const libraries = new WeakMap<Journal, { key: string; library: Library }>();

function keyOf({ journal, services }: Team, project: string): string {
  return JSON.stringify([journal.spending.turnId, project, services.userHome()]);
}

/** The conversation's skills and commands as they are on the disk now. */
export function freshLibrary(team: Team): Library {
  const { project } = team.info();
  const library = readLibrary({ home: team.services.home, userHome: team.services.userHome() }, project);
  libraries.set(team.journal, { key: keyOf(team, project), library });
  return library;
}

function libraryOf(team: Team): Library {
  const known = libraries.get(team.journal);
  return known?.key === keyOf(team, team.info().project) ? known.library : freshLibrary(team);
}

export function variablesOf(team: Team): Variables {
  const { project, id } = team.info();
  return { project, conversationId: id };
}

/** A skill is a file, so a run that may read no files may choose none. */
function mayChoose(run: RunSpec | null): boolean {
  if (run === null) return true;
  return !run.sealedFiles && run.tools.includes('read_file') && !run.agent.disallowedTools.includes('skill');
}

function forModel({ files }: Library): Skill[] {
  return files.filter(loads).filter((skill) => skill.forModel);
}

/** The skills that the main agent or a run may choose, the project's first. */
export function offeredSkills(team: Team, run: RunSpec | null): { name: string; description: string }[] {
  return mayChoose(run) ? forModel(libraryOf(team)).map(({ name, description }) => ({ name, description })) : [];
}

/** Empty when there is no skill to choose. */
export function skillTools(team: Team, run: RunSpec | null): Tool[] {
  if (offeredSkills(team, run).length === 0) return [];
  return [
    defineTool({
      name: 'skill',
      description: "Read a skill's instructions, before a task that it fits.",
      concurrent: true,
      schema: z.object({ name: z.string().min(1) }),
      async run({ name }) {
        // The main agent may have just written or changed it.
        const skill = chosen(run ? libraryOf(team) : freshLibrary(team), name);
        if (typeof skill === 'string') throw new ProblemError(`Nothing was read: ${skill}.`);
        return { text: render(skill, variablesOf(team)) };
      },
    }),
  ];
}

/** The skill, or why a model cannot have it. */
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

/**
 * The skills that a new run starts with. It throws for a task's mistake, which the model can correct. An agent's file
 * may be written for another machine, so what it names in vain is only noted.
 */
export function skillsForRun(
  team: Team,
  { ofAgent = [], ofTask = [], sealed = false }: { ofAgent?: string[]; ofTask?: string[]; sealed?: boolean },
): { skills: string[]; notes: string[] } {
  if (ofAgent.length + ofTask.length === 0) return { skills: [], notes: [] };
  if (sealed) return { skills: [], notes: ['It was given no skills, because it is sealed.'] };
  const skills = new Set<string>();
  const notes: string[] = [];
  for (const name of [...ofAgent, ...ofTask]) {
    const isOfTask = ofTask.includes(name);
    let skill = chosen(libraryOf(team), name);
    if (typeof skill === 'string' && isOfTask) skill = chosen(freshLibrary(team), name);
    if (typeof skill !== 'string') skills.add(skill.name);
    else if (isOfTask) throw new ProblemError(skill);
    else notes.push(`It lacks a skill that its agent names: ${skill}.`);
  }
  return { skills: [...skills], notes };
}

/** The text of the skills that a run's agent or task names. */
export function namedSkillsPrompt(team: Team, run: RunSpec): string | null {
  const texts = (run.skills ?? []).map((name) => {
    const skill = chosen(libraryOf(team), name);
    if (typeof skill !== 'string') return render(skill, variablesOf(team));
    team.journal.warn(run.id, `It goes without a skill that it was given: ${skill}.`);
    return '';
  });
  return texts.some(Boolean) ? ['# Skills to follow', ...texts.filter(Boolean)].join('\n\n') : null;
}

/** The folders that file tools may read for their skills' sake. */
export function skillFolders(team: Team): string[] {
  return libraryOf(team).folders;
}

/** The skills' folders that a terminal in `root` does not have anyway. */
export function skillFoldersOutside(team: Team, root: string): string[] {
  return skillFolders(team).filter((folder) => !contains(root, folder));
}
