// Loaded into the host of the terminals, this has node-pty start a terminal in the order that it does on Windows.
const { existsSync, writeFileSync } = require('node:fs');
const nodePty = require('node-pty');

const { spawn } = nodePty;
const gate = process.env.CONSOLE_GATE;

/** The id is 0 until the gate's file exists. Then the console asks its first question, or reports a failed start. */
nodePty.spawn = (file, args, options) => {
  let real, onData, onExit;
  writeFileSync(`${gate}.waiting`, JSON.stringify(options));
  const waiting = setInterval(() => {
    if (!existsSync(gate)) return;
    clearInterval(waiting);
    if (!existsSync(file)) return onExit({ exitCode: 2 });
    real = spawn(file, args, options);
    real.onData(onData);
    real.onExit(onExit);
    onData('\u001b[c');
  }, 5);
  return {
    get pid() {
      return real?.pid ?? 0;
    },
    onData: (listener) => (onData = listener),
    onExit: (listener) => (onExit = listener),
    ...Object.fromEntries(
      ['write', 'resize', 'pause', 'resume', 'kill'].map((name) => [name, (...all) => real?.[name](...all)]),
    ),
  };
};
