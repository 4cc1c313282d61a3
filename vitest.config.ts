import { defineConfig } from 'vitest/config';

const ALL = ['src-*/**/*.test.ts', 'e2e/**/*.test.ts', 'scripts/**/*.test.ts'];
/** These count or change what belongs to the whole process: children, descriptors, timers, the clock or a module. */
const ISOLATED = ['{src-*,e2e,scripts}/**/*.isolated.test.ts'];
/** These need heavy real parts, or start hundreds of processes, so `npm run test:real` runs them and `npm test` does not. */
const REAL = ['{src-*,e2e,scripts}/**/*.real.test.ts'];
/** These use worktrees, and so `npm run test:real` runs them again for each kind that is not a plain copy. */
const OF_EVERY_KIND = {
  include: ['src-main/worktrees/*.test.ts', 'src-main/worktrees/{apply,checkouts,snapshots}/*.test.ts'],
  exclude: ['**/{exfat,first-index,power-cut,processes}.real.test.ts'],
};

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // A condition that is polled gets as long as a busy machine may need, and not the default second.
    expect: { poll: { timeout: 40_000 } },
    maxWorkers: 3,
    projects: [
      { extends: true, test: { name: 'isolated', include: ISOLATED, exclude: REAL } },
      // Starting a process and loading the engine for each file would add a quarter to the time.
      { extends: true, test: { name: 'shared', include: ALL, exclude: [...ISOLATED, ...REAL], isolate: false } },
      { extends: true, test: { name: 'real', include: REAL } },
      { extends: true, test: { name: 'overlays', ...OF_EVERY_KIND, provide: { worktrees: 'overlays' } } },
      {
        extends: true,
        test: {
          name: 'clones',
          ...OF_EVERY_KIND,
          provide: { worktrees: 'clones' },
          globalSetup: 'src-main/worktrees/testing/cloning-drive.ts',
        },
      },
    ],
  },
});
