import { constants } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { THIS_PLATFORM } from '../../../common/platform';

const RTLD_NODELETE = 0x1000;

/**
 * On Linux, Electron replaces `posix_memalign` for every library, and its own ends the process when asked for more than
 * a gibibyte, as any useful model does. So the one library that allocates tensors is bound to the system's allocator,
 * just before the addon that would load it. The C++ library goes first, unbound, so that `new` and `delete` still agree
 * everywhere.
 */
export function preferSystemAllocator(): void {
  if (THIS_PLATFORM !== 'linux') return;
  const { RTLD_NOW, RTLD_DEEPBIND } = constants.dlopen;
  const dlopen = process.dlopen.bind(process);
  const preload = (library: string, flags: number): void => {
    try {
      dlopen({ exports: {} }, library, RTLD_NOW | RTLD_NODELETE | flags);
    } catch {
      // Node refuses a library that is not an addon, but only after loading it, and RTLD_NODELETE keeps it loaded.
    }
  };
  process.dlopen = (module, file, ...flags) => {
    if (basename(file) === 'llama-addon.node') {
      preload('libstdc++.so.6', 0);
      preload(join(dirname(file), 'libggml-base.so'), RTLD_DEEPBIND);
    }
    dlopen(module, file, ...flags);
  };
}
