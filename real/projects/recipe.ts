/** Every project is a shop with one source file for each of these fruits, which gives the fruit's price. */
export const FRUITS = ['apple', 'pear', 'plum', 'quince'] as const;
export type Fruit = (typeof FRUITS)[number];
export const FIRST_PRICE = 10;

export type Files = Record<string, string>;

/** How to generate a project. Its tests print `price of FRUIT is N` for each fruit, and fail unless N is positive. */
export interface Recipe {
  name: string;
  /** Installs what the machine lacks, and returns the variables that the toolchain needs in this home folder. */
  toolchain(home: string): Promise<NodeJS.ProcessEnv>;
  /** The project's files, except the fruits' source files, by path from the project. */
  files: Files;
  inHome?: Files;
  source(fruit: Fruit, price: number): { path: string; content: string };
  /** The command that the user runs once, before the tests. */
  install?: string;
  test: string;
  /** What the toolchain prints when it downloads or compiles a dependency. */
  fetches: RegExp;
}

export function forEachFruit(file: (fruit: Fruit) => [path: string, content: string]): Files {
  return Object.fromEntries(FRUITS.map(file));
}

/** Returns the prices that the tests printed, which show what code they really ran. */
export function pricesIn(output: string): Record<string, number> {
  const printed = [...output.matchAll(/price of (\w+) is (-?\d+)/g)];
  return Object.fromEntries(printed.map(([, fruit, price]) => [fruit, Number(price)]));
}
