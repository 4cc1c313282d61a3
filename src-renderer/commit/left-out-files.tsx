import type { ReactNode } from 'react';
import { LEFT_OUT, type LeftOut } from '../../src-shared/commits';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';

/** The list shows this many files without scrolling. */
const FILES_IN_VIEW = 4;

interface Props {
  files: readonly LeftOut[];
  onInclude: (paths: string[]) => void;
  onWhole: (paths: string[]) => void;
}

/** Names the files whose work no commit takes, with the reason and the cure. */
export function LeftOutFiles({ files, onInclude, onWhole }: Props): ReactNode {
  return Array.from(
    Map.groupBy(files, ({ reason }) => reason),
    ([reason, group]) => {
      const paths = group.map(({ path }) => path);
      const { cause, cure } = LEFT_OUT[reason];
      const withMine = <Button onClick={() => onWhole(paths)}>Include with my lines</Button>;
      const unproven = <Button onClick={() => onInclude(paths)}>Include</Button>;
      const action = { tangled: withMine, untracked: withMine, unproven, ignored: null, nested: null }[reason];
      return (
        <section key={reason} role="group" aria-label="Left out">
          <Notice tone={action ? 'warn' : 'info'} actions={action}>
            <span className="font-medium">Left out.</span> {cause} {!action && cure}
            <span
              tabIndex={paths.length > FILES_IN_VIEW ? 0 : undefined}
              className="mt-1 block max-h-18 overflow-y-auto font-mono text-xs"
            >
              {paths.join('\n')}
            </span>
          </Notice>
        </section>
      );
    },
  );
}
