import { defineConfig } from 'vitest/config';

const ALL = ['src-*/**/*.test.ts', 'e2e/**/*.test.ts', 'scripts/**/*.test.ts'];
/** These count or change what belongs to the whole process: children, descriptors, timers, the clock or a module. */
const ISOLATED = [
  '{src-*,e2e,scripts}/**/*.isolated.test.ts',
  'src-main/terminals/**/*.test.ts',
  'src-main/commands/feed.test.ts',
  'src-main/workspaces/local.test.ts',
  'src-main/orchestrator/**/{scheduler.property,suspending}.test.ts',
  'src-main/worktrees/**/{cost,damage,starter,worktree}.test.ts',
  'src-main/models/**/{create-models,throttle}.test.ts',
  'src-main/{common/http,tools/web}/proxy.test.ts',
];
/** These need heavy real parts, or start hundreds of processes, so `npm run test:real` runs them and `npm test` does not. */
const REAL = [
  '{src-*,e2e,scripts}/**/*.real.test.ts',
  'e2e/folder-model/folder-model.test.ts',
  'src-main/models/built-in/built-in.test.ts',
  'src-main/orchestrator/**/{gate,gate-check,interrupted-work,kept-work,surroundings,verify-blame}.test.ts',
  'src-main/terminals/**/{containers,desktop-network,killed-owner,ports,real-worktree}.test.ts',
  'src-main/tools/mcp/servers.test.ts',
  'src-main/workspaces/containers.test.ts',
  'src-main/worktrees/**/{damage,exfat,power-cut,processes,random-edits}.test.ts',
];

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
    ],
  },
});
