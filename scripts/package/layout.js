import { join } from 'node:path';

/** Returns the paths of the unpacked app that electron-builder makes for this system. */
export function packagedApp(output) {
  const suffix = process.arch === 'x64' ? '' : `-${process.arch}`;
  const [folder, executable, resources, command] = {
    linux: [`linux${suffix}-unpacked`, 'muster-app', 'resources', 'muster'],
    darwin: [`mac${suffix}/Muster.app`, 'Contents/MacOS/Muster', 'Contents/Resources', 'muster'],
    win32: [`win${suffix}-unpacked`, 'Muster.exe', 'resources', 'muster.cmd'],
  }[process.platform];
  return {
    folder: join(output, folder),
    executable: join(output, folder, executable),
    resources: join(output, folder, resources),
    command: join(output, folder, resources, 'bin', command),
  };
}
