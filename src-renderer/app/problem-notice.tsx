import type { ReactNode } from 'react';
import type { Problem } from '../../src-shared/problem';
import { openSettings, TAB_OF_FIX } from '../settings/settings-store';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';
import { chooseFolder } from './navigation';

interface Props {
  problem: Problem;
  tone?: 'bad' | 'warn';
  onRetry?: () => void;
  onDismiss?: () => void;
}

/** Shows a problem, with a button that leads to where it can be fixed. */
export function ProblemNotice({ problem: { message, fix }, tone = 'bad', onRetry, onDismiss }: Props): ReactNode {
  const actions = (onRetry ?? fix) && (
    <>
      {onRetry && <Button onClick={onRetry}>Retry</Button>}
      {fix === 'folder' && <Button onClick={chooseFolder}>Locate folder</Button>}
      {fix && fix !== 'folder' && (
        <Button onClick={() => openSettings(TAB_OF_FIX[fix])}>
          {fix === 'search' ? 'Set up web search' : 'Open Settings'}
        </Button>
      )}
    </>
  );
  return (
    <Notice tone={tone} actions={actions} onDismiss={onDismiss}>
      {message}
    </Notice>
  );
}
