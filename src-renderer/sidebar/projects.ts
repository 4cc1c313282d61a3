import type { ConversationEntry } from '../../src-shared/conversations';
import { folderName } from '../ui/format';

export interface ProjectGroup {
  key: string;
  name: string;
  /** The project for a new chat in this group. It is null for a scratch folder, and absent for the pinned group. */
  project?: string | null;
  conversations: ConversationEntry[];
}

export function projectName({ scratch, project }: ConversationEntry): string {
  return scratch ? 'Scratch' : folderName(project);
}

/** Groups conversations, pinned first and then latest first. One that has not begun must be open or have a draft. */
export function groupByProject(
  entries: readonly ConversationEntry[],
  openId: string | null,
  drafted: readonly string[] = [],
): ProjectGroup[] {
  const listed = entries
    .filter((entry) => entry.id === openId || (!entry.archived && (entry.title || drafted.includes(entry.id))))
    .toSorted((a, b) => Number(b.pinned) - Number(a.pinned) || b.updatedAt - a.updatedAt);
  const groups = new Map<string, ProjectGroup>();
  for (const entry of listed) {
    const project = entry.scratch ? null : entry.project;
    const head = entry.pinned
      ? { key: 'pinned', name: 'Pinned' }
      : { key: project ?? 'scratch', name: projectName(entry), project };
    const group = groups.get(head.key) ?? { ...head, conversations: [] };
    group.conversations.push(entry);
    groups.set(head.key, group);
  }
  return [...groups.values()];
}
