import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson } from '../../../common/parse-json';
import type { OutsideAgent } from '../../../models/outside/outside-agent';
import { isObject } from '../../../storage/json-file';
import type { Environment } from '../../../terminals/environment';
import type { ModeChoice } from './session';

const OWN_SUBAGENTS = 'What any subagents of its own do and spend may be neither shown nor counted.';
const GEMINI_NEEDS_TRUST =
  'In this mode it can delegate only if you have told it to trust this folder, whose own settings it then obeys. Run `gemini` there to do so.';
/** These start Claude Code's own subagents or later turns, or have the user approve a plan that Muster would not show. */
const CLAUDE_TOOLS = ['Agent', 'Workflow', 'ScheduleWakeup', 'EnterPlanMode', 'ExitPlanMode'];

interface Situation {
  /** The agent's folder, or null if that is on another machine. */
  cwd: string | null;
  /** The variables that it would get anyway. */
  env: Environment;
  mode: ModeChoice;
  trustsProject: boolean;
}

interface Adjustments {
  env?: Environment;
  /** This goes with each request that opens a session. */
  meta?: Record<string, unknown>;
  limits?: string[];
}

/**
 * Returns what a known agent must be told for Muster's promises to hold. Its own subagents are turned off where that can
 * be done, because it reports neither their calls nor their tokens in full.
 */
export function adjustmentsFor({ known }: OutsideAgent, { cwd, env, mode, trustsProject }: Situation): Adjustments {
  const settingsIn = (name: string): Record<string, unknown> => {
    const given = parseJson(env[name] ?? '{}');
    return isObject(given) ? given : {};
  };
  switch (known?.id) {
    case 'claude': {
      const options = {
        // Muster never uses the mode that skips permissions, and for root Claude Code may refuse to start while it is offered.
        allowDangerouslySkipPermissions: false,
        disallowedTools: CLAUDE_TOOLS,
        ...(!trustsProject && { settingSources: ['user'] }),
      };
      return { meta: { claudeCode: { options } } };
    }
    case 'codex': {
      const { features, ...rest } = settingsIn('CODEX_CONFIG');
      const off = { multi_agent: false, multi_agent_v2: false, goals: false };
      return {
        env: { CODEX_CONFIG: JSON.stringify({ ...rest, features: { ...(isObject(features) && features), ...off } }) },
      };
    }
    case 'opencode-cli': {
      const permissions = {
        // It would ask about every command that names a path elsewhere, such as /tmp, although the sandbox decides on those.
        ...(mode === 'confined' && { external_directory: 'allow' }),
        ...settingsIn('OPENCODE_PERMISSION'),
        // It has no mode that asks, and by default it allows everything.
        ...(mode === 'asking' && { edit: 'ask', bash: 'ask' }),
        task: 'deny',
      };
      const distrust = !trustsProject && { OPENCODE_DISABLE_PROJECT_CONFIG: '1' };
      return { env: { ...distrust, OPENCODE_PERMISSION: JSON.stringify(permissions) } };
    }
    case 'gemini': {
      // On another machine it has no MCP server of Muster's to be trusted for.
      if (cwd === null && !trustsProject) return { limits: [OWN_SUBAGENTS] };
      // It connects to no MCP server in a folder that it does not trust. Trust makes it read these two.
      const isSafe = trustsProject || !['.gemini', '.env'].some((name) => existsSync(join(cwd ?? '', name)));
      if (!isSafe) return { limits: [OWN_SUBAGENTS, GEMINI_NEEDS_TRUST] };
      return {
        env: { GEMINI_CLI_TRUST_WORKSPACE: env['GEMINI_CLI_TRUST_WORKSPACE'] ?? 'true' },
        limits: [OWN_SUBAGENTS],
      };
    }
    case undefined:
      return { limits: [OWN_SUBAGENTS] };
  }
}
