import { preloadLibrary } from '../skills/library';
import type { Services } from './team';

/** Parses a project's agents, skills and commands a few at a time, so that the reads that follow find them ready. */
export async function preload(services: Services, project: string | null): Promise<void> {
  await services.agents.preload(project);
  await preloadLibrary({ home: services.home, userHome: services.userHome() }, project);
}
