// This program installs the real agents, before their tests start where there is no network.
import { installAgents } from './agents.ts';

await installAgents();
