/** What decides whom the user's files belong to in a container. */
export interface Ownership {
  /** What `docker info` says. It is empty for Podman. */
  info: string;
  /** The user that the image names, if any. */
  imageUser: string;
  /** The ids of Muster's user, on Linux. Elsewhere the engine is in a virtual machine, which translates them. */
  ids: { uid: number; gid: number } | null;
}

export interface ContainerUser {
  /** The arguments of `run` that let commands write the user's files, and make the user own what they write. */
  args: string[];
  /** Whether the image may not know this user, and so have no home folder for them. */
  isStranger: boolean;
}

/** These engines show the user's files as root's. The third is Podman, when it is installed under the name `docker`. */
const USER_IS_ROOT = /name=rootless|"OperatingSystem":"Docker Desktop|"rootless": ?true/;

export function containerUser({ info, imageUser, ids }: Ownership, ownArgs: readonly string[]): ContainerUser {
  if (info && ids && !USER_IS_ROOT.test(info)) {
    // A daemon that remaps users would give these ids to someone else.
    const unmapped = info.includes('name=userns') ? ['--userns', 'host'] : [];
    return { args: ['--user', `${ids.uid}:${ids.gid}`, ...unmapped], isStranger: ids.uid !== 0 };
  }
  const hasChosen = ownArgs.some((arg) => /^(-u|--user|--uidmap)/.test(arg));
  return { args: imageUser && !hasChosen ? ['--user', '0:0'] : [], isStranger: false };
}
