import { useEffect, useState } from 'react';
import type { SlashCommand } from '../../src-shared/skills';
import { call } from '../app/bridge';
import { usePushes } from '../app/use-pushes';

const NONE: SlashCommand[] = [];

/** Returns a conversation's skills, commands and MCP prompts. They are read again each time `wanted` becomes true. */
export function useCommands(conversationId: string, wanted: boolean): SlashCommand[] {
  const [found, setFound] = useState({ conversationId, commands: NONE });
  const servers = usePushes('integrations');
  useEffect(() => {
    let current = true;
    if (wanted)
      void call('skills.commands', { conversationId }).then(
        (got) => current && setFound({ conversationId, commands: got.ok ? got.value : NONE }),
      );
    return () => {
      current = false;
    };
  }, [conversationId, wanted, servers]);
  return found.conversationId === conversationId ? found.commands : NONE;
}
