import type { ReactNode } from 'react';
import { LEFT_OUT, type LeftOut } from '../../src-shared/commits';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';

/** Names the files whose work no commit takes, with the reason and the cure. */
export function LeftOutFiles({
  files,
  onInclude,
}: {
  files: readonly LeftOut[];
  onInclude: (paths: string[]) => void;
}): ReactNode {
  if (files.length === 0) return null;
  return (
    <section role="group" aria-label="Left out" className="flex flex-col gap-2">
      {Array.from(
        Map.groupBy(files, ({ reason }) => reason),
        ([reason, group]) => {
          const paths = group.map(({ path }) => path);
          const { cause, cure } = LEFT_OUT[reason];
          const mayInclude = reason === 'unproven';
          return (
            <Notice
              key={reason}
              tone={reason === 'ignored' ? 'info' : 'warn'}
              actions={
                mayInclude && (
                  <Button onClick={() => onInclude(paths)}>
                    Include {paths.length > 1 ? 'these files' : 'this file'}
                  </Button>
                )
              }
            >
              <span className="font-medium">Left out.</span> {cause} {!mayInclude && cure}
              <span
                tabIndex={paths.length > 4 ? 0 : undefined}
                className="mt-1 block max-h-18 overflow-y-auto font-mono text-xs"
              >
                {paths.join('\n')}
              </span>
            </Notice>
          );
        },
      )}
    </section>
  );
}
