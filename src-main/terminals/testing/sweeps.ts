import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import * as paths from '../paths';
import { SEATBELT_PROGRAMS } from '../sandboxes/seatbelt/testing/programs';

/*
 * These stand in for the programs with which macOS and Windows find and end processes. They work on this machine's
 * real processes, and show no more of them than those systems do.
 */

const SH = '#!/bin/sh\nPATH=/usr/bin:/bin\n';

/**
 * Apple's programs hide their environment, as all in /bin and /usr/bin do here. A missing terminal reads `??`. Each
 * container here has a pts/0 of its own, so a terminal is named by its session, or a sweep would end other tests' shells.
 * On macOS a process is not yet a zombie while it has threads left.
 */
const APPLE_PS = `${SH}
[ "$*" = '-axEww -o pid=,ppid=,pgid=,tty=,state=,command=' ] || exit 1
shown=$(ls -l /proc/[0-9]*/exe 2>/dev/null | sed -nE '\\| -> /(usr/)?bin/|d; s|.* /proc/([0-9]+)/exe -> .*|\\1|p' | paste -sd,)
{ ps -Nww -p "$shown" -o pid=,ppid=,pgid=,tty=,sid=,stat=,args=; ps eww -p "$shown" -o pid=,ppid=,pgid=,tty=,sid=,stat=,args=; } |
  sed -E 's|^( *[0-9]+ +[0-9]+ +[0-9]+) +\\? +[0-9]+|\\1 ??|; s|^( *[0-9]+ +[0-9]+ +[0-9]+) +[^ ?]+ +|\\1 ttys|' |
  sed -E 's|^( *([^ ]+ +){4})Z[^ ]*l[^ ]* |\\1R |'
`;

/** It follows living parents only, so it misses an orphan. It exits with 128 if it finds no process. */
const TASKKILL = `${SH}
[ "$1 $2 $3" = '/f /t /pid' ] || exit 1
found=$(ps -e -o pid=,ppid= | ROOTS="$*" awk '
  BEGIN { split(ENVIRON["ROOTS"], words); for (i in words) roots[words[i]] = 1 }
  { parent[$1] = $2 }
  END { for (pid in parent) for (up = pid; up in parent; up = parent[up]) if (up in roots) { print pid; break } }')
[ -n "$found" ] || exit 128
kill -STOP $found
kill -9 $found
`;

/** Git's /proc has a file with each process's Windows id, and no limits. These two tools make ours look the same. */
const GIT_TOOLS = {
  cat: `${SH}for file; do id=\${file#/proc/}; id=\${id%/winpid}; [ ! -d "/proc/$id" ] || echo "$id"; done\n`,
  grep: `${SH}for word; do shift; case $word in /proc/*/limits) ;; *) set -- "$@" "$word" ;; esac; done\nexec grep "$@"\n`,
};

function writeProgram(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
}

function temporaryFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'muster-system-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

/** Has the platform `darwin` run these scripts for the programs of these names, and stand-ins for the rest. */
export function standInForMacPrograms(scripts: Record<string, string> = {}) {
  if (process.platform === 'darwin') return;
  const dir = temporaryFolder();
  for (const [name, text] of Object.entries({ ps: APPLE_PS, ...SEATBELT_PROGRAMS, ...scripts }))
    writeProgram(join(dir, name), text);
  const spy = vi.spyOn(paths, 'macProgram').mockImplementation((path) => join(dir, basename(path)));
  onTestFinished(() => spy.mockRestore());
}

/** Has the platform `win32` find `taskkill.exe`, and these scripts, by their paths within System32. */
export function standInForWindowsPrograms(scripts: Record<string, string> = {}) {
  if (process.platform === 'win32') return;
  const dir = temporaryFolder();
  for (const [name, text] of Object.entries({ 'taskkill.exe': TASKKILL, ...scripts }))
    writeProgram(join(dir, 'System32', name), text);
  const before = process.env.SystemRoot;
  vi.stubEnv('SystemRoot', dir);
  onTestFinished(() => void vi.stubEnv('SystemRoot', before));
}

/** Adds the shell that sweeps to a stand-in for Git's folder. */
export function layOutSweeper(root: string) {
  for (const [name, text] of Object.entries(GIT_TOOLS)) writeProgram(join(root, 'sweeper', name), text);
  writeProgram(join(root, 'usr/bin/sh.exe'), '#!/bin/sh\nPATH=${0%/*/*/*}/sweeper:/usr/bin:/bin exec /bin/sh "$@"\n');
}
