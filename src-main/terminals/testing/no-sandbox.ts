import { onTestFinished, vi } from 'vitest';
import * as sandbox from '../sandboxes/sandbox';

/** Until the test ends, the machine has no sandbox. */
export function withoutSandbox() {
  const spy = vi.spyOn(sandbox, 'probeSandbox').mockResolvedValue(sandbox.noSandbox('This test has none.'));
  onTestFinished(() => spy.mockRestore());
}
