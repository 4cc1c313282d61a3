import { join } from 'node:path';
import { FRUITS, type Recipe } from './recipe.ts';
import { ask, firstOnPath, fromCondaForge, fromDebian } from './toolchains.ts';

const OLDEST_RUST = '1.75';

const testOf = (fruit: string): string => `
#[test]
fn ${fruit}() {
    println!("price of ${fruit} is {}", shop::${fruit}::price());
    assert!(shop::${fruit}::price() > 0);
}
`;

/** A project that depends on a crate from the registry through a sibling folder, outside its repository. */
export const cargo: Recipe = {
  name: 'Cargo',
  async toolchain() {
    await fromDebian('gcc', 'libc6-dev');
    const [, version = '0'] = ask('rustc', '--version').split(' ');
    const isRecent = version.localeCompare(OLDEST_RUST, 'en', { numeric: true }) >= 0;
    // The programs that rustup puts on the PATH look in the home folder, which the tests replace.
    const folder = isRecent ? join(ask('rustc', '--print', 'sysroot'), 'bin') : await fromCondaForge('rust', 'cargo');
    return firstOnPath(folder);
  },
  files: {
    '.gitignore': '/target\n',
    'Cargo.toml': `[package]
name = "shop"
version = "0.1.0"
edition = "2021"

[dependencies]
labels = { path = "../labels" }
`,
    'src/lib.rs': FRUITS.map((fruit) => `pub mod ${fruit};\n`).join(''),
    'tests/prices.rs': FRUITS.map(testOf).join(''),
    '../labels/Cargo.toml': `[package]
name = "labels"
version = "0.1.0"
edition = "2021"

[dependencies]
regex = "=1.11.1"
`,
    '../labels/src/lib.rs': `pub fn amount(label: &str) -> i64 {
    let number = regex::Regex::new("-?[0-9]+").unwrap();
    number.find(label).unwrap().as_str().parse().unwrap()
}
`,
  },
  source: (fruit, price) => ({
    path: `src/${fruit}.rs`,
    content: `pub fn price() -> i64 {\n    labels::amount("${price} cents")\n}\n`,
  }),
  test: 'cargo test -- --nocapture',
  fetches: /Updating|Downloading|Compiling (?!shop)/,
};
