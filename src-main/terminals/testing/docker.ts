import { afterAll, beforeAll, vi } from 'vitest';
import { IMAGE } from './image';
import { CAN_START_ENGINES, type PrivateEngine, startPrivateEngine } from './private-engine';

/** Runs a Docker daemon for the file's tests. A test calls the result, which points its `docker` at that daemon. */
export function dockerForFile() {
  let engine: PrivateEngine | undefined;
  beforeAll(async () => {
    engine = CAN_START_ENGINES ? await startPrivateEngine('docker') : undefined;
    engine?.addImage(IMAGE);
  });
  afterAll(() => engine?.[Symbol.asyncDispose]());
  return () => {
    const { address, args, run } = engine!;
    for (const [name, value] of Object.entries({ ...address, DOCKER_CONTEXT: undefined })) vi.stubEnv(name, value);
    return { kind: 'docker', image: IMAGE, args, run } as const;
  };
}
