import { ACTION_IDS, type ActionId, ACTIONS } from '../../src-shared/actions';
import type { ConversationEntry } from '../../src-shared/conversations';
import type { Settings } from '../../src-shared/settings/settings';
import { closeAgents } from '../agents/agents-store';
import { isAvailable, runAction } from '../app/actions';
import { act } from '../app/bridge';
import { openConversation } from '../app/navigation';
import { describeShortcut } from '../app/shortcuts';
import { MODE_IDS, MODES } from '../composer/pickers/modes';
import { THEMES } from '../settings/fields/choice-names';
import { openSettings, saveSetting, type SettingsTab } from '../settings/settings-store';
import { projectName } from '../sidebar/projects';
import type { PaletteCommand } from './find-commands';

/** Maps each Settings tab to the words that a user might search for to find it. */
const TABS: Record<SettingsTab, string> = {
  General: 'theme default mode thinking',
  Models: 'providers keys',
  Integrations: 'mcp servers web search',
  Instructions: 'agents.md claude.md rules imports other products home folders',
  Machines: 'remote ssh server kubernetes cluster',
  Project: 'verify command container sandbox',
  Advanced: 'delegation concurrent depth budget context compact storage disk',
  Doctor: 'check diagnose troubleshoot report',
};

/** In the Help menu "Show logs" is clear, but the palette also lists the conversation's "Show the log". */
const PALETTE_LABELS: Partial<Record<ActionId, string>> = { showLogs: 'Show the diagnostic log file' };

export function listCommands(
  conversations: readonly ConversationEntry[],
  open: ConversationEntry | undefined,
  theme: Settings['theme'] | undefined,
): PaletteCommand[] {
  const current = (is: boolean): string | undefined => (is ? 'Current' : undefined);
  const actions = ACTION_IDS.filter((id) => id !== 'palette' && isAvailable(id, open)).map((id) => ({
    id,
    group: 'Actions',
    label: PALETTE_LABELS[id] ?? ACTIONS[id].label,
    keywords: ACTIONS[id].label,
    hint: describeShortcut(id),
    run: () => runAction(id),
  }));
  const others = conversations
    .filter((entry) => entry.title && entry !== open)
    .map((entry) => ({
      id: entry.id,
      group: 'Conversations',
      label: entry.title,
      hint: projectName(entry),
      keywords: projectName(entry),
      run: () => openConversation(entry.id),
    }));
  const modes = open
    ? MODE_IDS.map((mode) => ({
        id: `mode-${mode}`,
        group: 'Mode',
        label: MODES[mode].name,
        hint: current(mode === open.mode),
        run: () => act('conversation.update', { conversationId: open.id, mode }),
      }))
    : [];
  const themes = Object.entries(THEMES).map(([value, label]) => ({
    id: `theme-${value}`,
    group: 'Theme',
    label,
    hint: current(value === theme),
    run: () => saveSetting(['theme'], value),
  }));
  const tabs = Object.entries(TABS).map(([tab, keywords]) => ({
    id: `settings-${tab}`,
    group: 'Settings',
    label: tab,
    keywords,
    run() {
      closeAgents();
      openSettings(tab as SettingsTab);
    },
  }));
  return [...actions, ...others, ...modes, ...themes, ...tabs];
}
