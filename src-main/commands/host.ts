import { ProblemError } from '../../src-shared/problem';
import type { Settings } from '../../src-shared/settings/settings';
import type { KeyStore } from '../orchestrator/providers/editor';
import { memoryVault, type ServerVault } from '../tools/mcp/server-vault';

export interface FileKind {
  name: string;
  extension: string;
}

export interface SystemNotification {
  title: string;
  line: string;
  onClick(): void;
}

/** What commands need of the desktop. `app/` implements it with Electron. A dialog that is cancelled gives null. */
export interface Host {
  keychain: KeyStore & ServerVault;
  chooseFolder(): Promise<string | null>;
  chooseFile(kind: FileKind): Promise<string | null>;
  chooseSavePath(suggestion: { name: string; kind: FileKind | null; inDownloads?: boolean }): Promise<string | null>;
  openLink(url: string): Promise<void>;
  openFile(path: string): Promise<void>;
  /** Shows a file in the system's file manager. */
  reveal(path: string): void;
  trash(path: string): Promise<void>;
  copy(text: string): Promise<void>;
  printPdf(html: string): Promise<Buffer>;
  setTheme(theme: Settings['theme']): void;
  isFocused(): boolean;
  /** Replaces the system notification about a conversation, or withdraws it for null. */
  notify(conversationId: string, notification: SystemNotification | null): void;
}

function refuse(): never {
  throw new ProblemError("That can be done only in Muster's window.");
}

/** The host of a door with no window, such as the command line's. It refuses whatever needs a desktop. */
export const NO_WINDOW: Host = {
  keychain: { ...memoryVault(), save: refuse, remove: refuse, move: refuse },
  chooseFolder: refuse,
  chooseFile: refuse,
  chooseSavePath: refuse,
  openLink: refuse,
  openFile: refuse,
  reveal: refuse,
  trash: refuse,
  copy: refuse,
  printPdf: refuse,
  setTheme() {},
  isFocused: () => false,
  notify() {},
};
