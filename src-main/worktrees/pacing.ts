export { FolderLock as Mutex } from './folder-lock';
