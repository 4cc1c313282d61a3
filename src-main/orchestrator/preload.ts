import { preloadLibrary } from '../skills/library';
import type { Services } from './team';

/** Parses a project's agents, skills and commands a few at a time, so that the reads that follow find them ready. */
export async function preload({ agents, home, userHome }: Services, project: string | null): Promise<void> {
  await agents.preload(project);
  await preloadLibrary({ home, userHome: userHome() }, project);
}
