import { homedir } from 'node:os';
import { settingsPath } from '../../storage/home';
import { isObject, readJsonObject } from '../../storage/json-file';

/** The last good list for each home. A typing mistake in the settings must not uncover files that were hidden. */
const lastRead = new Map<string, string[]>();

/** Returns the credential files that the settings give to providers, such as a service account's key. */
export function providerFiles(musterHome: string): string[] {
  try {
    const { providers } = readJsonObject(settingsPath(musterHome));
    const files = Object.values(isObject(providers) ? providers : {}).flatMap((entry) => {
      const file = isObject(entry) && entry['credentialsFile'];
      return typeof file === 'string' ? [file.trim().replace(/^~(?=[\\/])/, homedir)] : [];
    });
    lastRead.set(musterHome, files);
    return files;
  } catch {
    // The window and the command line each report a settings file that cannot be read.
    return lastRead.get(musterHome) ?? [];
  }
}
