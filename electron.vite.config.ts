import tailwindcss from '@tailwindcss/vite';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';

/** The licences of the libraries that are bundled, whose own folders are not shipped. */
const license = { fileName: 'LICENSES.md' };

// `devDependencies` are bundled. Whatever start-up or a first request needs belongs there: loaded from its hundreds of
// files, it would hold up the window.
export default defineConfig({
  main: {
    build: {
      license,
      rolldownOptions: {
        input: {
          index: 'src-main/app/index.ts',
          'model-process': 'src-main/models/built-in/worker/main.ts',
          'pty-host': 'src-main/terminals/shells/pty-host.ts',
          'parser-host': 'src-main/tools/parsing/parser-host.ts',
          'pdf-worker': 'src-main/tools/documents/pdf-worker.ts',
          'office-worker': 'src-main/tools/documents/office-worker.ts',
          'notebook-worker': 'src-main/tools/documents/notebook-worker.ts',
        },
        // The one `eval` is gray-matter's engine for JavaScript, which Muster replaces.
        checks: { eval: false },
        // Code finds the other processes and the page by its own folder, so all of it must be in one.
        output: { chunkFileNames: '[name].js' },
      },
    },
  },
  preload: {
    // A sandboxed preload must be one CommonJS file.
    build: {
      externalizeDeps: false,
      rolldownOptions: { input: { index: 'src-preload/index.ts' }, output: { format: 'cjs' } },
    },
  },
  renderer: {
    root: 'src-renderer',
    plugins: [react(), tailwindcss()],
    build: {
      license,
      minify: true,
      reportCompressedSize: false,
      // The page validates nothing, so the schemas beside the shared helpers can go, and zod with them.
      rolldownOptions: { input: 'src-renderer/index.html', treeshake: { manualPureFunctions: ['z'] } },
    },
  },
});
