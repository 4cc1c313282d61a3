import { join } from 'node:path';
import type { InstructionEntry, InstructionListing } from '../../../../src-shared/instructions';
import { within } from '../../../common/within';
import type { Homes } from '../../../skills/find';
import { isFolder } from '../../../terminals/paths';
import { foundPath, ripgrep } from '../../../workspaces/local/ripgrep';
import { isTooBroad } from '../../../worktrees/layout';
import { compose, type Composed } from './compose';
import { Instructions, isAlways, MAX_CHARS } from './instructions';
import { NOT_THE_PROJECTS, ownFile, PLACES } from './places';
import type { InstructionFile } from './read';

const MAX_FOLDERS = 200;

/** Lists all the instruction files of the user and of a project, and says when each applies. */
export async function listInstructions(homes: Homes, project: string | null): Promise<InstructionListing> {
  const instructions = new Instructions(homes, project);
  const standing = instructions.standing(MAX_CHARS);
  const entries = (files: readonly InstructionFile[], composed: readonly Composed[], folder = ''): InstructionEntry[] =>
    files.map((file) => {
      const own = file.when.kind === 'matching' ? compose([file], MAX_CHARS, new Map(standing.sent)) : composed;
      const outcome = own.find((each) => each.file === file);
      return {
        name: file.name,
        personal: instructions.personal.includes(file),
        ...standingOf(file, outcome, folder),
        imports: file.imports.map(({ name }) => name),
        faults: outcome?.fault ? [...file.faults, outcome.fault] : file.faults,
      };
    });

  const top = [...instructions.personal, ...instructions.top.flatMap((folder) => instructions.filesOf(folder))];
  const nested =
    project === null
      ? []
      : (await nestedFolders(project)).flatMap((folder) => {
          const files = instructions.filesOf(folder);
          const composed = compose(files.filter(isAlways), MAX_CHARS, new Map(standing.sent));
          return entries(files, composed, ` in ${within(project, folder)}/`);
        });
  return { ownFile: ownFile(homes.home), files: [...entries(top, standing.composed), ...nested] };
}

function standingOf(
  { when }: InstructionFile,
  outcome: Composed | undefined,
  where: string,
): Pick<InstructionEntry, 'inForce' | 'detail'> {
  if (outcome?.repeats) return { inForce: false, detail: `Its text is sent with ${outcome.repeats}` };
  if (outcome?.fault && !outcome.text) return { inForce: false, detail: 'There is no room for it' };
  switch (when.kind) {
    case 'always':
      return { inForce: true, detail: where ? `For work${where}` : 'Always' };
    case 'matching':
      return { inForce: true, detail: `For ${when.patterns.join(', ')}${where}` };
    case 'described':
      return { inForce: true, detail: `Read when it is needed${where}` };
    case 'never':
      return { inForce: false, detail: when.reason };
  }
}

/** Only Settings searches the whole project. An agent finds a folder's files when it works in that folder. */
async function nestedFolders(project: string): Promise<string[]> {
  if (!isFolder(project) || isTooBroad(project)) return [];
  const options = [
    '--files',
    ...PLACES.flatMap((place) => [`--glob=**/${place}`, `--glob=**/${place}/**`]),
    ...NOT_THE_PROJECTS.map((name) => `--glob=!${name}`),
  ];
  const { output } = await ripgrep({ real: project }, options, ['.'], new AbortController().signal);
  const folders = output.split('\0').flatMap((printed) => {
    const path = `/${foundPath('.', printed)}/`;
    const at = Math.min(...PLACES.map((place) => path.indexOf(`/${place}/`)).filter((index) => index >= 0));
    return at > 0 && at < Infinity ? join(project, path.slice(0, at)) : [];
  });
  return [...new Set(folders)].toSorted().slice(0, MAX_FOLDERS);
}
