import { expect, test } from 'vitest';
import { namedWrites, unaccounted } from './named-writes';

const STATUS = { '+': 'added', '-': 'deleted', '~': 'modified' };
/** Each change is a sign and a path. The result is the paths that stay in doubt. */
const inDoubt = (command: string, changes: string[], older: string[] = [], hasSucceeded = true) =>
  unaccounted(
    changes.map((change) => ({ path: change.slice(1), status: STATUS[change[0]] })),
    namedWrites(command, '/home/project', hasSucceeded).filter(({ isSure }) => isSure),
    older,
  );

test.each([
  ['echo x > a.txt', ['+a.txt']],
  ['echo x>>"my notes.txt" 2>&1', ['~my notes.txt']],
  ['make 2> err.log | tee -a out.log', ['+err.log', '~out.log']],
  ["cat > a.sh <<'END'\nrm b\nEND\nchmod +x a.sh", ['+a.sh']],
  ['cd src && sed -i.bak s/a/b/ a.ts; touch ../b', ['~src/a.ts', '+b']],
  ['rm -rf build/ *.log', ['-build/x/y.js', '-a.log']],
  ['mkdir -p a && echo x > a/b\nnpm test', ['+a/b']],
  ['npm test &&\n  echo x > a', ['+a']],
  ['git mv src lib', ['-src/a.ts', '+lib/a.ts']],
  ['mv a.ts docs/', ['-a.ts', '+docs/a.ts']],
  ['cp a.ts /home/project/b.ts', ['+b.ts']],
])('%j plainly writes %j', (command, changes) => {
  expect(inDoubt(command, changes)).toEqual([]);
});

test.each([
  ['pytest tests/test_a.py', '~tests/test_a.py'],
  ['npm run format', '~a.ts'],
  ['sed -n 1p a.ts', '~a.ts'],
  ['npm test || echo x > a.ts', '~a.ts'],
  ['npm test && echo x > a.ts; ls', '~a.ts'],
  ['if npm test; then rm a.ts; fi', '-a.ts'],
  ['cat < a.ts', '~a.ts'],
  ['echo "x > a.ts" # > a.ts', '~a.ts'],
  ["cat > b <<'END'\nrm a.ts\nEND", '-a.ts'],
  ['echo x > $NAME', '+$NAME'],
  ['cd "$DIR"; echo x > a.ts', '~a.ts'],
  ['cd src; echo x > a.ts', '~a.ts'],
  ['cp a.ts src/; npm test', '+src/mine.ts'],
  ['cp a.ts b.ts', '~a.ts'],
  ['rm -rf src/old', '+src/old/mine.ts'],
  ['sed -i s/a/b/ .env', '+.env'],
])('%j does not account for %s', (command, change) => {
  expect(inDoubt(command, [change])).toEqual([change.slice(1)]);
});

test('a file that was there before the command is accounted for only by a move', () => {
  expect(inDoubt('echo x >> .env', ['+.env'], ['.env'])).toEqual(['.env']);
  expect(inDoubt('mv a b; echo x >> b', ['-a', '+b'], ['b'])).toEqual([]);
});

test('a command that failed or was cut short accounts only for what came before anything could fail', () => {
  expect(inDoubt('echo x > a; npm test > b && sed -i s/x/y/ c', ['~a', '~b', '~c'], [], false)).toEqual(['c']);
});

test.each(['/c/project/a', 'c:/project/a', "'C:\\project\\a'"])('on Windows %s is a file of the project', (path) => {
  const writes = namedWrites(`touch ${path} /d/project/b D:/project/c`, 'C:\\project');
  expect(writes.map((write) => write.path)).toEqual(['a']);
});
