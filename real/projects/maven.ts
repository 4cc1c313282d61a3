import { forEachFruit, type Recipe } from './recipe.ts';
import { fromDebian } from './toolchains.ts';

export const SERVER = { id: 'shop-releases', password: 'made-up-password' };

const PLUGINS = { clean: '3.3.2', resources: '3.3.1', compiler: '3.13.0', surefire: '3.2.5' };

const classOf = (fruit: string): string => fruit[0].toUpperCase() + fruit.slice(1);
const plugin = ([name, version]: [string, string]): string =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

/** A project whose user has a `settings.xml` that holds a server's password. */
export const maven: Recipe = {
  name: 'Maven',
  async toolchain(home) {
    await fromDebian('maven', 'default-jdk-headless');
    // Java takes the home folder from the user database, whatever HOME says.
    return { MAVEN_OPTS: `-Duser.home=${home}` };
  },
  inHome: {
    '.m2/settings.xml': `<settings>
  <servers>
    <server>
      <id>${SERVER.id}</id>
      <username>shopkeeper</username>
      <password>${SERVER.password}</password>
    </server>
  </servers>
</settings>
`,
  },
  files: {
    '.gitignore': '/target\n',
    'pom.xml': `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>shop</artifactId>
  <version>0.1.0</version>
  <properties>
    <maven.compiler.release>11</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <dependencies>
    <dependency>
      <groupId>org.apache.commons</groupId><artifactId>commons-lang3</artifactId><version>3.14.0</version>
    </dependency>
    <dependency>
      <groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version><scope>test</scope>
    </dependency>
  </dependencies>
  <build>
    <plugins>
      ${Object.entries(PLUGINS).map(plugin).join('\n      ')}
    </plugins>
  </build>
</project>
`,
    ...forEachFruit((fruit) => [
      `src/test/java/shop/${classOf(fruit)}Test.java`,
      `package shop;

public class ${classOf(fruit)}Test {
    @org.junit.Test
    public void hasAPrice() {
        System.out.println("price of ${fruit} is " + ${classOf(fruit)}.price());
        org.junit.Assert.assertTrue(${classOf(fruit)}.price() > 0);
    }
}
`,
    ]),
  },
  source: (fruit, price) => ({
    path: `src/main/java/shop/${classOf(fruit)}.java`,
    content: `package shop;

import org.apache.commons.lang3.math.NumberUtils;

class ${classOf(fruit)} {
    static int price() {
        return NumberUtils.toInt("${price}");
    }
}
`,
  }),
  install: 'mvn -B clean',
  test: 'mvn -B test',
  fetches: /Downloading from/,
};
