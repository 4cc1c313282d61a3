import { useEffect, useState } from 'react';
import type { SlashCommand } from '../../src-shared/skills';
import { call } from '../app/bridge';
import { usePushes } from '../app/use-pushes';

const NONE: SlashCommand[] = [];

/** The skills, commands and servers' prompts of a conversation. They are read afresh each time that they are wanted. */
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
