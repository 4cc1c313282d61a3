import { unpackedSshd } from '../../src-main/workspaces/ssh/testing/sshd-package.ts';
// This program installs the real agents, before their tests start where there is no network.
import { CAN_START_SSHD } from '../../src-main/workspaces/ssh/testing/sshd.ts';
import { installAgents } from './agents.ts';

await installAgents();
if (CAN_START_SSHD) await unpackedSshd();
