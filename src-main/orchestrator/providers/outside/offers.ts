import type { AgentOffer } from '../../../../src-shared/commands/outside';
import { installCommandOf, KNOWN_AGENTS } from '../../../../src-shared/settings/outside-agents';
import type { Models } from '../../../models/models';
import { type OutsideAgent, outsideAgentOf } from '../../../models/outside/outside-agent';
import { loginEnvironmentLoaded } from '../../../terminals/login-environment';
import { findCommand } from '../../../terminals/paths';
import { freeName } from '../names';

/** Lists the outside agents of the settings, and then each other known one as it would be added. */
export function offeredAgents(models: Models): OutsideAgent[] {
  const added = models.outsideAgents();
  const taken = models.providers().map(({ id }) => id);
  const others = KNOWN_AGENTS.filter((known) => !added.some((agent) => agent.known === known));
  return [
    ...added,
    ...others.map(({ id, command, args }) =>
      outsideAgentOf(freeName(id, taken), { kind: 'acp', command, ...(args.length > 0 && { args }) }),
    ),
  ];
}

export async function listOffers(models: Models): Promise<AgentOffer[]> {
  await loginEnvironmentLoaded();
  return offeredAgents(models).map(({ id, name, known, settings: { command = '', args = [] } }) => ({
    id,
    name,
    program: [command, ...args].join(' '),
    state: models.outside(id) ? 'added' : findCommand(command) ? 'installed' : 'missing',
    install: known && installCommandOf(known),
    signIn: known?.signIn ?? null,
  }));
}
