import { GitPullRequestArrow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '../ui/button';
import { openPullRequest } from './pull-request-store';

export function PullRequestButton(): ReactNode {
  return (
    <Button icon={GitPullRequestArrow} title="Push, and open a pull request" onClick={openPullRequest}>
      Push…
    </Button>
  );
}
