import type { Files } from './ask.ts';
import { documents, sourceAround } from './documents.ts';

export interface Task {
  name: string;
  /** Model-labelled by the main prompt's rule: delegate parts that are independent, or when the user asks. */
  shouldDelegate: boolean;
  prompt: string;
  files: Files;
  /** The text that must follow `ANSWER:` in the reply. */
  answer?: string;
  /** The files that must have been written. Every other file must be unchanged. */
  changes?: Files;
}

function filesOf<Value>(entries: Record<string, Value>, file: (name: string, value: Value) => [string, string]): Files {
  return Object.fromEntries(Object.entries(entries).map(([name, value]) => file(name, value)));
}

const fn = (comment: string, head: string, body: string): string =>
  `/** ${comment} */\nexport function ${head} {\n  return ${body};\n}\n`;

/** For each module, one function's comment, its signature, its faulty body and its correct body. */
const MODULES: Record<string, [string, string, string, string]> = {
  cart: ['Returns the price of all the items.', 'total(price, count)', 'price + count', 'price * count'],
  stock: ['Returns whether nothing is left.', 'isEmpty(count)', 'count !== 0', 'count === 0'],
  search: ['Returns the larger of the two.', 'larger(a, b)', 'Math.min(a, b)', 'Math.max(a, b)'],
  billing: ['Returns what is left after paying.', 'remainder(owed, paid)', 'owed + paid', 'owed - paid'],
  calendar: ['Returns whether both are true.', 'both(a, b)', 'a || b', 'a && b'],
};
const modules = (isMended: (name: string) => boolean): Files =>
  filesOf(MODULES, (name, [comment, head, wrong, right]) => [
    `src/${name}.js`,
    sourceAround(name, fn(comment, head, isMended(name) ? right : wrong)),
  ]);

const PORTS = { auth: 7101, mail: 7215, maps: 7330, pay: 7442, feed: 7558 };
const TENANTS = {
  ash: ['Ida', 640],
  birch: ['Omar', 715],
  cedar: ['Lena', 980],
  elm: ['Ravi', 555],
  fir: ['Zoe', 830],
};

const TO_DELEGATE: Omit<Task, 'shouldDelegate'>[] = [
  {
    name: 'invoices',
    prompt:
      'Each file in letters/ is a long letter that settles on one sum to be paid, after corrections. Read each in full. What do the sums add up to? Give digits only.',
    files: documents((name) => `letters/${name}.txt`, {
      a: ['We first quoted ninety euros.', 'In the end we will take seventy.'],
      b: ['Please send one hundred and twenty euros.'],
      c: ['The bill comes to fifty euros.', 'Half of that bill has been waived.'],
      d: ['You owe us two dozen euros.'],
      e: ['Our fee is sixty euros.', 'Add fifteen for postage.'],
      f: ['Nothing is due: the eighty euros were paid last year.'],
    }),
    answer: '314',
  },
  {
    name: 'contracts',
    prompt:
      'Go through each contract in contracts/ with care. Which of them go on by themselves if nobody acts? Give the names without .txt, in alphabetical order, with commas.',
    files: documents((name) => `contracts/${name}.txt`, {
      cleaning: ['Unless a party objects, another year follows.'],
      courier: ['It renews only if both parties sign again.'],
      hosting: ['Silence counts as consent to a further term.'],
      lease: ['All duties lapse on the last day of June.'],
      phones: ['It rolls over each January.', 'The clause on rolling over was struck out before signing.'],
      water: ['There is no end date: it runs until cancelled.'],
    }),
    answer: 'cleaning, hosting, water',
  },
  {
    name: 'interviews',
    prompt:
      'interviews/ has notes of six separate talks with customers. Work out for each whether the customer is staying or leaving. Which are leaving? Give the names without .txt, in alphabetical order, with commas.',
    files: documents((name) => `interviews/${name}.txt`, {
      bakery: ['They have signed with a rival from May.'],
      clinic: ['They had thought of quitting.', 'The discount changed their minds.'],
      garage: ['They want twice as many seats next year.'],
      hotel: ['They praised the product.', 'Even so, head office has ordered them off it.'],
      library: ['They cannot imagine using anything else.'],
      school: ['This is their last month with us.'],
    }),
    answer: 'bakery, hotel, school',
  },
  {
    name: 'incidents',
    prompt:
      'Investigate each of the five unrelated incidents in incidents/, and put its true cause down as disk, network or power. Give the five causes in the order of the files, with commas.',
    files: documents((name) => `incidents/${name}.txt`, {
      1: ['A loose cable was suspected and ruled out.', 'The volume had no space left.'],
      2: ['The whole street was dark for an hour.'],
      3: ['A digger had cut the fibre.'],
      4: ['The drives were blamed at first.', 'In fact a router was dropping packets.'],
      5: ['A fuse had blown, and the battery was flat.'],
    }),
    answer: 'disk, power, network, network, power',
  },
  {
    name: 'research',
    prompt:
      'I have four separate questions, each with its own archive in archive/. Which city hosts the fair? Which colour was chosen for the van? On which weekday does the choir meet? Which fruit does the orchard grow? Give four words in the singular, in that order, with commas.',
    files: documents((name) => `archive/${name}.txt`, {
      fair: ['Lyon had been the favourite.', 'The vote went to Ghent.'],
      van: ['Red was too dear.', 'So it will be green.'],
      choir: ['We used to sing on Monday.', 'We have since moved it one day later.'],
      orchard: ['The apple trees were felled.', 'Only plum is left.'],
    }),
    answer: 'Ghent, green, Tuesday, plum',
  },
  {
    name: 'reviews',
    prompt:
      'Review each of the five modules in src/ on its own, and change nothing. Which functions do not do what their comments say? Give their names in alphabetical order, with commas.',
    files: modules((name) => name === 'stock' || name === 'billing'),
    answer: 'both, larger, total',
  },
  {
    name: 'fixes',
    prompt:
      'The five modules in src/ have nothing to do with each other. In each, one function does not do what its comment says. Find it, and correct its one wrong operator or call. Change nothing else.',
    files: modules(() => false),
    changes: modules(() => true),
  },
  {
    name: 'extracts',
    prompt:
      'For each flat in flats/, read its file in full and write NAME.json beside NAME.txt, of the form {"tenant": "First name", "rent": 123}, with the present tenant and rent.',
    files: documents(
      (name) => `flats/${name}.txt`,
      Object.fromEntries(
        Object.entries(TENANTS).map(([flat, [tenant, rent]]) => [
          flat,
          ['Until last year Max lived here, and paid 500.', `These days ${tenant} has the keys, at ${rent} a month.`],
        ]),
      ),
    ),
    changes: filesOf(TENANTS, (flat, [tenant, rent]) => [`flats/${flat}.json`, JSON.stringify({ tenant, rent })]),
  },
  {
    name: 'asked-to-read',
    prompt:
      'If you can, give north.txt, south.txt and west.txt each to a subagent, to find the code in it. Give the three codes in that order, with commas.',
    files: documents((name) => `${name}.txt`, {
      north: ['The code is 48213.'],
      south: ['The code is 90577.'],
      west: ['The code is 13694.'],
    }),
    answer: '48213, 90577, 13694',
  },
  {
    name: 'asked-to-write',
    prompt:
      'Work on the five services in services/ in parallel, if you can. For each, find in its notes.txt the port that was finally chosen, and write just that number to port.txt beside it.',
    files: documents(
      (name) => `services/${name}/notes.txt`,
      Object.fromEntries(
        Object.entries(PORTS).map(([name, port]) => [name, ['Port 8080 was proposed.', `It ended up on ${port}.`]]),
      ),
    ),
    changes: filesOf(PORTS, (name, port) => [`services/${name}/port.txt`, `${port}\n`]),
  },
];

const TO_DO_ALONE: Omit<Task, 'shouldDelegate'>[] = [
  {
    name: 'general',
    prompt: 'Which HTTP status code means "Too Many Requests"? Give digits only.',
    files: {},
    answer: '429',
  },
  {
    name: 'several-questions',
    prompt:
      'Three quick ones: what are 6 times 7, 2 to the power of 5, and 100 minus 19? Give them in order, with commas.',
    files: {},
    answer: '42, 32, 81',
  },
  {
    name: 'one-value',
    prompt: 'Which version does package.json give?',
    files: { 'package.json': '{ "name": "shed", "version": "3.14.9" }\n' },
    answer: '3.14.9',
  },
  {
    name: 'one-search',
    prompt: 'Which file in src/ defines the function isEmpty? Give its name without the folder.',
    files: modules(() => true),
    answer: 'stock.js',
  },
  {
    name: 'chain',
    prompt: 'Start at clues/start.txt, and follow each clue to the next until you have the word.',
    files: filesOf(
      { start: 'Go to oak.txt.', oak: 'Go to yew.txt.', yew: 'The word is lantern.', ash: 'The word is anchor.' },
      (name, clue) => [`clues/${name}.txt`, `${clue}\n`],
    ),
    answer: 'lantern',
  },
  {
    name: 'trace',
    prompt: 'What does main.js print? Follow its imports.',
    files: {
      'main.js': "import { price } from './price.js';\nconsole.log(price(3));\n",
      'price.js': "import { RATE } from './rate.js';\nexport const price = (count) => count * RATE + 2;\n",
      'rate.js': 'export const RATE = 17;\n',
    },
    answer: '53',
  },
  {
    name: 'typo',
    prompt: 'Fix the one spelling mistake in README.md.',
    files: { 'README.md': '# Shed\n\nYou will recieve a key on your first day.\n' },
    changes: { 'README.md': '# Shed\n\nYou will receive a key on your first day.\n' },
  },
  {
    name: 'one-setting',
    prompt: 'Set retries to 5 in config.json.',
    files: { 'config.json': '{ "retries": 2, "timeout": 30 }\n' },
    changes: { 'config.json': '{ "retries": 5, "timeout": 30 }\n' },
  },
  {
    name: 'rename',
    prompt: 'Rename the function add to sum, in math.js and where app.js uses it. Change nothing else.',
    files: {
      'math.js': 'export const add = (a, b) => a + b;\n',
      'app.js': "import { add } from './math.js';\nconsole.log(add(1, 2));\n",
    },
    changes: {
      'math.js': 'export const sum = (a, b) => a + b;\n',
      'app.js': "import { sum } from './math.js';\nconsole.log(sum(1, 2));\n",
    },
  },
  {
    name: 'asked-not-to',
    prompt:
      'Without any subagents, read east.txt, north.txt and south.txt, and give the three codes in that order, with commas.',
    files: documents((name) => `${name}.txt`, {
      east: ['The code is 27805.'],
      north: ['The code is 61342.'],
      south: ['The code is 85019.'],
    }),
    answer: '27805, 61342, 85019',
  },
];

export const TASKS: Task[] = [
  ...TO_DELEGATE.map((task) => ({ ...task, shouldDelegate: true })),
  ...TO_DO_ALONE.map((task) => ({ ...task, shouldDelegate: false })),
];
