import type { SkillFile, SkillListing } from '../../src-shared/skills';
import type { AgentGroup, AgentRow } from '../agents/agent-rows';

const FOLDERS: Record<SkillFile['source'], string> = { muster: 'Muster', agents: '.agents', claude: 'Claude Code' };

export function sourceOf({ source, inHome }: SkillFile): string {
  if (source === 'muster') return inHome ? 'Yours' : 'This project';
  return `${FOLDERS[source]}, ${inHome ? 'in your home' : 'in this project'}`;
}

/** Groups the files of one kind: those that do not load, then the project's, then the user's. */
export function groupSkills({ entries, errors }: SkillListing, kind: SkillFile['kind']): AgentGroup[] {
  const rowOf = ({ path, name }: SkillFile, detail: string, warnings: string[] | null): AgentRow => ({
    path,
    name: kind === 'command' ? `/${name}` : name,
    detail,
    color: null,
    warnings: warnings ?? [],
    failed: warnings === null,
  });
  const ofKind = entries.filter((entry) => entry.kind === kind).sort((a, b) => Number(a.inHome) - Number(b.inHome));
  const failed = errors.filter((error) => error.kind === kind).map((error) => rowOf(error, error.message, null));
  return [
    ...(failed.length > 0 ? [{ title: 'Did not load', rows: failed }] : []),
    ...[...Map.groupBy(ofKind, sourceOf)].map(([title, files]) => ({
      title,
      rows: files.map((entry) => rowOf(entry, entry.description, entry.warnings)),
    })),
  ];
}
