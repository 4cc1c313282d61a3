import { contextBridge, ipcRenderer } from 'electron';
import { COMMAND_CHANNEL, PUSH_CHANNEL } from '../src-shared/commands/channels';
import type { Bridge } from '../src-shared/ipc';

const bridge: Bridge = {
  call: (name, request) => ipcRenderer.invoke(COMMAND_CHANNEL, name, request),
  subscribe(listener) {
    const forward = (_event: unknown, json: string): void => listener(json);
    ipcRenderer.on(PUSH_CHANNEL, forward);
    return () => void ipcRenderer.off(PUSH_CHANNEL, forward);
  },
};

contextBridge.exposeInMainWorld('muster', bridge);
