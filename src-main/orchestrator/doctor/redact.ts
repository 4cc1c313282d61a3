export interface PersonalNames {
  /** Each folder, with what a report shows in its place. */
  folders: { path: string; shown: string }[];
  users: string[];
  hosts: string[];
}

const HIDDEN = '<secret>';
/** A shorter value, such as `true`, is no secret, and hiding it would garble the text. */
const SHORTEST_SECRET = 6;

const SECRET_NAME = String.raw`[\w.-]{0,60}(?:token|secret|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|account)[_-]?key|[_.-](?:pwd|pass|pat|key|auth))`;
/** Only a variable's name may go on after the telling word, since the names of tests and functions often do. */
const SECRET_VARIABLE = String.raw`(?<![A-Z])(?:TOKEN|SECRET|PASSWORD|PASSWD|(?:API|ACCESS|PRIVATE)_KEY)_[A-Z\d_]{1,40}`;
const VALUE = String.raw`(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s"'\x60]+)`;

/** The forms in which secrets appear that Muster does not know. The first group of each is kept. */
const SECRET_FORMS = [
  /()-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*-----|$)/g,
  // The start of a key may have been cut off with the rest of a long output.
  /(^)(?:[\w+/=]{4,}\n)+-----END [A-Z ]*PRIVATE KEY-----/gm,
  /(:\/\/)[^\s/"'<>]+(?=@)/g,
  /([?&][\w.-]+=)[^\s&"'<>`]+/g,
  /(\b(?:authorization|cookie)["']?\s*[:=]\s*)[^\n]+/gi,
  /(\bBearer\s+)[\w.~+/=-]{8,}/gi,
  new RegExp(String.raw`((?<![\w.-])${SECRET_NAME}(?:=|["']\s*[:=]\s*|\s+=\s+))${VALUE}`, 'gi'),
  // After a colon and a space, a plain word is more likely the rest of a sentence than a secret.
  new RegExp(String.raw`((?<![\w.-])${SECRET_NAME}:[ \t]*)(?![a-z]+ [a-z])${VALUE}`, 'gi'),
  new RegExp(String.raw`(${SECRET_VARIABLE}(?:=|["']\s*[:=]\s*|:[ \t]+(?![A-Za-z]+ [a-z])))${VALUE}`, 'g'),
  new RegExp(String.raw`(--${SECRET_NAME}\s+|\s(?:-u|--user)\s+(?=\S+:))${VALUE}`, 'gi'),
  /()\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_(?!config_|package_)|hf_|pypi-|AKIA|ASIA|AIza|eyJ)[\w.-]{16,}/g,
];

/** A cut can leave half of a secret or a path, which nothing else would recognise. */
const HALF_WORDS = /(?<!\S)\S+(?=\n\[… )|(?<= …\]\n)\S+|(?<![^\s`])[^\s`[]+(?=…)/g;

/** Hides the secrets that Muster knows, also where they are encoded, and whatever has the form of a secret. */
export function withoutSecrets(text: string, secrets: readonly string[]): string {
  const spellings = secrets
    .map((secret) => secret.trim().toWellFormed())
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .flatMap((secret) => [
      secret,
      encodeURIComponent(secret),
      JSON.stringify(secret).slice(1, -1),
      Buffer.from(secret).toString('base64').replace(/=+$/, ''),
    ]);
  const known = longestFirst(spellings).reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text);
  return SECRET_FORMS.reduce((rest, form) => rest.replaceAll(form, `$1${HIDDEN}`), known).replaceAll(HALF_WORDS, '');
}

const SEPARATOR = String.raw`(?:[\\/]|%2F|%5C)+`;
const IN_A_NAME = String.raw`[\p{L}\p{N}_]`;
/** This also covers a short name such as `JOHNSM~1`, and the home folder of another account or system. */
const ANY_HOME = /([\\/](?:Users|home)[\\/]+)(?!stores\b|worktrees\b|terminals\b|caches\b)[^\s\\/:"'<>`]+/gi;
const EMAIL = /(?<![\w.+-])[\w.+-]+@(?:[\w-]+\.)+[a-z]{2,}\b/gi;

/** Hides the user's folders in every spelling, and their user name, host name and mail address. */
export function withoutNames(text: string, { folders, users, hosts }: PersonalNames): string {
  let rest = text.normalize('NFC').replaceAll(EMAIL, '<address>');
  for (const { path, shown } of folders.toSorted((a, b) => b.path.length - a.path.length)) {
    const pattern = folderPattern(path);
    if (pattern) rest = rest.replaceAll(new RegExp(`${pattern}(?!${IN_A_NAME})`, 'giu'), shown);
  }
  const shownAs = new Map([
    ...hosts.map((name) => [name, '<host>'] as const),
    ...users.map((name) => [name, '<user>'] as const),
  ]);
  return withoutWords(rest, shownAs).replaceAll(ANY_HOME, '$1<user>');
}

/** Replaces each of these names, wherever it is a whole word, with what stands for it. */
export function withoutWords(text: string, shownAs: ReadonlyMap<string, string>): string {
  return longestFirst([...shownAs.keys()].filter(Boolean)).reduce((rest, name) => {
    // The last part keeps a user who is called `user` from being found in what already stands for them.
    const word = `(?<![\\p{L}\\p{N}])${namePattern(name)}(?![\\p{L}\\p{N}]|(?<=<[a-z\\d-]+)[a-z\\d-]*>)`;
    return rest.replaceAll(new RegExp(word, 'giu'), shownAs.get(name) ?? '');
  }, text);
}

/** Matches a path with either slash, as JSON or an address has it, and with a drive as Git Bash or WSL shows it. */
function folderPattern(path: string): string | null {
  const parts = path.split(/[\\/]+/).filter(Boolean);
  const drive = /^([a-z]):$/i.exec(parts[0] ?? '')?.[1];
  const names = parts.slice(drive ? 1 : 0).map(namePattern);
  if (names.length === 0) return null;
  const start = drive ? `(?:${drive}(?::|%3A)|(?:/mnt|/cygdrive)?/${drive})?` : '';
  return start + SEPARATOR + names.join(SEPARATOR);
}

/** Matches a name in which any character may be decomposed, encoded as in an address, or escaped by git or a shell. */
function namePattern(name: string): string {
  const inBase = (text: string, prefix: string, base: number): string =>
    Array.from(Buffer.from(text), (byte) => prefix + byte.toString(base)).join('');
  return name.normalize('NFC').replaceAll(/./gsu, (character) => {
    if (/[a-z\d]/i.test(character)) return character;
    const forms = [character, character.normalize('NFD')];
    const encoded = forms.flatMap((form) => [
      form.replaceAll(/[^a-z]/giu, (part) => inBase(part, '%', 16)),
      form.replaceAll(/[^a-z]/giu, (part) => inBase(part, '\\', 8)),
    ]);
    const spellings = new Set([character, `\\${character}`, ...encoded]);
    return `(?:${[...spellings].map((spelling) => RegExp.escape(spelling)).join('|')})`;
  });
}

function longestFirst(texts: readonly string[]): string[] {
  return [...new Set(texts)].toSorted((a, b) => b.length - a.length);
}
