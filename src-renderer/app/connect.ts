import type { Push } from '../../src-shared/ipc';
import { loadDrafts } from '../composer/drafts';
import { receiveFrame } from '../conversation/conversation-store';
import { useSettings } from '../settings/settings-store';
import { runAction } from './actions';
import { useApp } from './app-store';
import { call, subscribe } from './bridge';
import { openConversation, openLatest } from './navigation';
import { showProblem } from './toast-store';

/** Fills the stores from the main process, and keeps them up to date. */
export async function connect(): Promise<void> {
  subscribe(receive);
  void loadDrafts();
  const state = await call('app.state', {});
  if (!state.ok) return useApp.setState({ failure: state.problem });

  const { conversations, openId, keychain, banner, settings, path, problem } = state.value;
  useApp.setState({ conversations, keychain, banner });
  useSettings.setState({ file: { settings, path, problem } });

  void call('job.list', {}).then((jobs) => jobs.ok && useApp.setState({ jobs: jobs.value }));
  if (openId) openConversation(openId);
  else await openLatest();
}

function receive(push: Push): void {
  switch (push.type) {
    case 'frame':
      return receiveFrame(push);
    case 'conversations':
      return useApp.setState({ conversations: push.conversations, jobs: push.jobs });
    case 'settings':
      return useSettings.setState({ file: push });
    case 'open':
      return openConversation(push.conversationId);
    case 'action':
      return runAction(push.action);
    case 'problem':
      return showProblem(push.problem);
    default:
      return;
  }
}
